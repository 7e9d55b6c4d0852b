#include "ui/vim_keys.h"

#include "ui/dialog.h"

static const struct translation {
	int pressed, usual;
} moves[] = {
	{ 'h', KEY_LEFT },  { 'j', KEY_DOWN },		 { 'k', KEY_UP },
	{ 'l', KEY_RIGHT }, { CONTROL('F'), KEY_NPAGE }, { CONTROL('B'), KEY_PPAGE },
}, displaced[] = { { '?', 'h' }, { 'J', 'j' }, { 'X', 'k' }, { 'F', 'l' } };

/* A [key] section keeps the letter that it has. */
static bool is_in_force(const struct state *state, const struct translation *translation)
{
	return state->settings->has_vim_keys && !panes_find_key(state->panes, translation->pressed);
}

int vim_keys_translate(const struct state *state, int pressed)
{
	array_for_each(move, moves) {
		if (move->pressed == pressed && state->settings->has_vim_keys)
			return move->usual;
	}
	array_for_each(translation, displaced) {
		if (translation->pressed == pressed && is_in_force(state, translation))
			return translation->usual;
	}
	return pressed;
}

char vim_key_for(const struct state *state, char usual)
{
	array_for_each(translation, displaced) {
		if (translation->usual == usual && is_in_force(state, translation))
			return (char)translation->pressed;
	}
	return usual;
}
