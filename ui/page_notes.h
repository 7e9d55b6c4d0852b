/* The notes under the tables. Each is shown for a few seconds, and then only in the help. */
#pragma once

#include "view/reasons.h"

struct page_notes {
	VEC(struct shown_note) shown; /* since the tab was entered */
	strings lines; /* to draw now */
	size_t others; /* that hold, and are not among those */
	uint64_t change_at; /* when one of the lines is due to go; 0 if none is */
};

void page_notes_update(struct page_notes *notes, const reasons *current);
/* They end just above this line. */
void page_notes_draw(const struct page_notes *notes, int bottom);
/* Leaves it as new, so that every note is shown again. */
void page_notes_free(struct page_notes *notes);
