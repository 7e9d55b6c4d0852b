/* The terminal: taking and restoring it, its styles, and drawing text safely. */
#pragma once

#include "base/error.h"

#include <curses.h>

#define CONTROL(letter) ((letter)&0x1f)

enum style {
	STYLE_PLAIN,
	STYLE_QUIET,
	STYLE_STRONG,
	STYLE_LABEL,
	STYLE_ALARM,
	STYLE_NOTE,
	STYLE_HEADING,
	STYLE_HEADING_FOCUSED,
	STYLE_HEADING_SORTED,
	STYLE_CURSOR,
	STYLE_TAGGED,
	STYLE_TAGGED_CURSOR,
	STYLE_METER,
	STYLE_MATCH,
	STYLE_FLAME,
	STYLE_FLAME_KERNEL,
	STYLE_FLAME_OTHER,
};

bool terminal_open(struct error *error);
void terminal_close(void);
/* Gives the terminal its modes back without writing to it. Safe in a signal handler. */
void terminal_abandon(void);
bool terminal_has_unicode(void);

/* Where drawing has got to on one line, and where it must stop. */
struct pen {
	int y, x, end;
};

static inline struct pen pen_at_line(int y)
{
	return (struct pen){ y, 0, COLS };
}

static inline int pen_room(const struct pen *pen)
{
	return MAX(pen->end - pen->x, 0);
}

/* Draws any bytes as harmless text, cut with a mark at the pen's end. */
void pen_text(struct pen *pen, enum style style, const char *text);
/* Draws the text only if all of it fits, as a number must. */
bool pen_whole(struct pen *pen, enum style style, const char *text);
/* Draws as much of the end of a text as fits, and a cursor after it. */
void pen_typed_text(struct pen *pen, const char *text);
/* Draws a message up to its first line break. */
void pen_first_line(struct pen *pen, enum style style, const char *text);
/* Wipes the rest of the line, and stays where it is. */
void pen_clear(const struct pen *pen);
/* Draws spaces up to column `x`. */
void pen_pad(struct pen *pen, enum style style, int x);
