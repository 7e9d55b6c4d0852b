#include "ui/terminal.h"

#include "base/text.h"

#include <limits.h>
#include <termios.h>

#define DEFAULT_COLOUR (-1)

/* Only the eight basic colours, and only those that read well on dark and light. */
static const struct look {
	short foreground, background;
	attr_t with_colour, without_colour;
} looks[] = {
	[STYLE_PLAIN] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_QUIET] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_DIM, A_DIM },
	[STYLE_STRONG] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_BOLD, A_BOLD },
	[STYLE_LABEL] = { COLOR_CYAN, DEFAULT_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_ALARM] = { COLOR_RED, DEFAULT_COLOUR, A_BOLD, A_BOLD | A_UNDERLINE },
	[STYLE_NOTE] = { COLOR_MAGENTA, DEFAULT_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_HEADING] = { COLOR_CYAN, DEFAULT_COLOUR, A_UNDERLINE, A_UNDERLINE },
	[STYLE_HEADING_FOCUSED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[STYLE_HEADING_SORTED] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_REVERSE | A_BOLD },
	[STYLE_CURSOR] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_REVERSE, A_REVERSE },
	[STYLE_TAGGED] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_BOLD | A_UNDERLINE },
	[STYLE_TAGGED_CURSOR] = { COLOR_WHITE, COLOR_MAGENTA, A_BOLD, A_REVERSE | A_UNDERLINE },
	[STYLE_METER] = { COLOR_GREEN, DEFAULT_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_MATCH] = { COLOR_WHITE, COLOR_MAGENTA, A_BOLD, A_BOLD | A_UNDERLINE },
	[STYLE_FLAME] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_UNDERLINE },
	[STYLE_FLAME_KERNEL] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_UNDERLINE },
	[STYLE_FLAME_OTHER] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_UNDERLINE },
};

static struct termios shell_modes;
static bool has_shell_modes;

static void start_colours(void)
{
	const char *unwanted = getenv("NO_COLOR");

	if ((unwanted && *unwanted) || !has_colors() || start_color() == ERR)
		return;
	use_default_colors();
	for (size_t style = 1; style < ARRAY_SIZE(looks); style++)
		init_pair((short)style, looks[style].foreground, looks[style].background);
}

/* The machine that a static binary is copied to may have no terminfo at all. */
static bool open_builtin(const char *type)
{
#if STATIC_BINARY
	static const char *const entries[] = {
#include "ui/terminfo.inc"
	};

	array_for_each(entry, entries) {
		setenv("TERMINFO", *entry, true);
		if (newterm(type, stdout, stdin))
			return true;
	}
#endif
	return false;
}

bool terminal_open(struct error *error)
{
	/* Over SSH, TERM often names a terminal that the server has no entry for. */
	const char *types[] = { NULL, "xterm-256color", "xterm", "vt100" };

	has_shell_modes = tcgetattr(STDOUT_FILENO, &shell_modes) == 0;
	array_for_each(type, types) {
		if (!newterm(*type, stdout, stdin) && !open_builtin(*type))
			continue;
		atexit(terminal_close);
		/*
		 * Until it has been suspended once, ncurses writes out every move of the cursor.
		 * Suspending turns the arrow keys off, so it comes before they are turned on.
		 */
		endwin();
		refresh();
		cbreak();
		noecho();
		nonl();
		keypad(stdscr, true);
		nodelay(stdscr, true);
		leaveok(stdscr, true);
		typeahead(-1);
		set_escdelay(25);
		curs_set(0);
		mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
		mouseinterval(0);
		start_colours();
		return true;
	}
	return fail(error, "there is no terminfo entry for this terminal or for xterm; install "
			   "ncurses-base, or use -b");
}

void terminal_close(void)
{
	if (!isendwin())
		endwin();
}

void terminal_abandon(void)
{
	if (has_shell_modes)
		tcsetattr(STDOUT_FILENO, TCSANOW, &shell_modes);
}

bool terminal_has_unicode(void)
{
	return text_locale_is_utf8();
}

static void set_style(enum style style)
{
	const struct look *look = &looks[style];

	if (!COLORS)
		attrset(look->without_colour);
	else
		attrset(look->with_colour |
			(look->foreground == DEFAULT_COLOUR ? 0 : COLOR_PAIR(style)));
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
	AUTO_BUFFER struct buffer safe = { 0 };
	int width = (int)text_fit(&safe, text, pen_room(pen));

	set_style(style);
	if (width)
		mvaddstr(pen->y, pen->x, safe.data);
	pen->x += width;
}

bool pen_whole(struct pen *pen, enum style style, const char *text)
{
	bool fits = text_width(text) <= (size_t)pen_room(pen);

	if (fits)
		pen_text(pen, style, text);
	return fits;
}

void pen_pad(struct pen *pen, enum style style, int x)
{
	x = MIN(x, pen->end);
	if (x <= pen->x)
		return;
	set_style(style);
	if (style != STYLE_PLAIN)
		mvhline(pen->y, pen->x, ' ', x - pen->x);
	pen->x = x;
}

void pen_typed_text(struct pen *pen, const char *text)
{
	size_t room = MAX(pen_room(pen) - 1, 0), width = text_width(text);

	if (width > room && room) {
		size_t excess = width - room + 1;
		const char *rest = text_beyond(text, excess);

		/* A wide character may lie across the cut. */
		text = text_width(rest) < room ? rest : text_beyond(text, excess + 1);
		pen_text(pen, STYLE_PLAIN, text_cut_mark());
	}
	pen_text(pen, STYLE_PLAIN, text);
	pen_text(pen, STYLE_CURSOR, " ");
}

void pen_first_line(struct pen *pen, enum style style, const char *text)
{
	AUTO_FREE char *line = xstrndup(text, strcspn(text, "\n"));

	pen_text(pen, style, line);
}

void pen_clear(const struct pen *pen)
{
	if (move(pen->y, pen->x) != ERR)
		clrtoeol();
}
