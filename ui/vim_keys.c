#include "ui/vim_keys.h"

#include "ui/terminal.h"

static const struct translation {
	int pressed, usual;
} moves[] = {
	{ 'h', KEY_LEFT },  { 'j', KEY_DOWN },		 { 'k', KEY_UP },
	{ 'l', KEY_RIGHT }, { CONTROL('F'), KEY_NPAGE }, { CONTROL('B'), KEY_PPAGE },
}, displaced[] = { { '?', 'h' }, { 'J', 'j' }, { 'X', 'k' }, { 'F', 'l' } };

/* A [key] section keeps the letter that it has. */
static bool is_in_force(const struct screen_settings *settings,
			const struct translation *translation)
{
	return settings->has_vim_keys &&
	       !panes_find_key(settings->definitions, translation->pressed);
}

int vim_keys_translate(const struct screen_settings *settings, int pressed)
{
	array_for_each(move, moves) {
		if (move->pressed == pressed && settings->has_vim_keys)
			return move->usual;
	}
	array_for_each(translation, displaced) {
		if (translation->pressed == pressed && is_in_force(settings, translation))
			return translation->usual;
	}
	return pressed;
}

char vim_key_for(const struct screen_settings *settings, char usual)
{
	array_for_each(translation, displaced) {
		if (translation->usual == usual && is_in_force(settings, translation))
			return (char)translation->pressed;
	}
	return usual;
}
