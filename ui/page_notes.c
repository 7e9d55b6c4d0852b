#include "ui/page_notes.h"

#include "base/clock.h"
#include "base/idmap.h"
#include "ui/terminal.h"

#define SHOWN_FOR_NS (5 * NS_PER_SECOND)
#define MIN_SCREEN_LINES 12
#define MAX_LINES 3
#define MAX_NAMES 3

struct shown_note {
	uint64_t id; /* of its reason alone, since its columns come and go with the rows */
	uint64_t until;
};

/* NULL if it has yet to be shown. */
static const struct shown_note *find(const struct page_notes *notes, const struct reason *reason)
{
	vec_for_each(note, &notes->shown) {
		if (note->id == id_of_text(reason->text))
			return note;
	}
	return NULL;
}

/* A note is whole, unless it is too long even with all the lines to itself. */
static bool add_lines(struct page_notes *notes, const struct reason *reason)
{
	AUTO_FREE char *text = reason_describe(reason, MAX_NAMES);
	AUTO_STRINGS strings lines = { 0 };

	/* If it takes more than a line, the names begin their own. */
	if (text_width(text) > (size_t)COLS && text_width(reason->text) <= (size_t)COLS) {
		strings_add(&lines, reason->text);
		text_wrap(&lines, text + strlen(reason->text) + 1, COLS);
	} else {
		text_wrap(&lines, text, COLS);
	}
	if (LINES < MIN_SCREEN_LINES ||
	    (notes->lines.len && notes->lines.len + lines.len > MAX_LINES))
		return false;
	for (size_t i = 0; i < MIN(lines.len, MAX_LINES); i++) {
		strings rest = { &lines.at[i], i + 1 < MAX_LINES ? 1 : lines.len - i };

		vec_push(&notes->lines, strings_join(&rest, " "));
	}
	return true;
}

static void offer(struct page_notes *notes, const struct reason *reason, uint64_t now)
{
	const struct shown_note *note = find(notes, reason);
	uint64_t until = note ? note->until : now + SHOWN_FOR_NS;

	if ((until <= now && !reason->must_stay) || !add_lines(notes, reason)) {
		notes->others++;
		return;
	}
	if (!note)
		vec_push(&notes->shown, (struct shown_note){ id_of_text(reason->text), until });
	if (!reason->must_stay)
		notes->change_at = MIN(notes->change_at ?: until, until);
}

/* Those that find no room take their turn when others have gone. */
void page_notes_update(struct page_notes *notes, const reasons *current)
{
	uint64_t now = now_ns();

	strings_free(&notes->lines);
	notes->others = notes->change_at = 0;
	for (int stays = true; stays >= false; stays--) {
		vec_for_each(reason, current) {
			if (reason->must_stay == stays)
				offer(notes, reason, now);
		}
	}
}

void page_notes_draw(const struct page_notes *notes, int bottom)
{
	int y = bottom - (int)notes->lines.len;

	vec_for_each(line, &notes->lines)
		pen_text(&(struct pen){ y++, 0, COLS }, STYLE_NOTE, *line);
}

void page_notes_free(struct page_notes *notes)
{
	vec_free(&notes->shown);
	strings_free(&notes->lines);
	*notes = (struct page_notes){ 0 };
}
