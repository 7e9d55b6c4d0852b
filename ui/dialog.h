/* Something that takes the keyboard for a while: a prompt, a list, the help. */
#pragma once

#include "ui/state.h"
#include "ui/terminal.h"

#define KEY_ESCAPE 27

/* Each kind begins with this, and is one allocation. */
struct dialog {
	const struct dialog_ops *ops;
	struct dialog *below; /* that was open before it, and goes on meanwhile; may be NULL */
	struct buffer *typed; /* where keys that type go; may be NULL */
};

struct dialog_ops {
	bool covers_page;
	void (*draw)(struct dialog *dialog, struct state *state);
	/* Returns false to close it. */
	bool (*take_key)(struct dialog *dialog, struct state *state, int key);
	void (*release)(struct dialog *dialog, struct state *state); /* may be NULL */
	void (*record)(struct dialog *dialog); /* after each interval; may be NULL */
	void (*forget)(struct dialog *dialog); /* what it has recorded; may be NULL */
	void (*edited)(struct dialog *dialog, struct state *state); /* after `typed` changed */
	void (*take_click)(struct dialog *dialog, struct state *state,
			   const MEVENT *click); /* may be NULL */
};

/* `size` is that of a struct that begins with a dialog. Returns it, zeroed. */
void *dialog_open(struct state *state, size_t size, const struct dialog_ops *ops);
/* Closes the topmost, if there is one. */
void dialog_close(struct state *state);
/* Whether any that is open hides the page. */
bool dialog_covers_page(const struct state *state);
void dialog_draw(struct state *state);
/* These call each open dialog's `record` and `forget`. */
void dialog_record(struct state *state);
void dialog_forget(struct state *state);
/*
 * Applies a key that types or erases, and all such keys that wait behind it, so that a paste is
 * one edit. Returns the first key of another kind, or ERR.
 */
int dialog_take_text(struct state *state, int key);
/* Fails if more was typed than could be kept. */
bool dialog_check_length(const struct dialog *dialog, struct error *error);
void dialog_take_key(struct state *state, int key);

/*
 * For a key that the topmost dialog does not use. One that leads to another pane is put back for
 * the page, and then the result is true and the dialog must close. Any other is refused.
 */
bool dialog_pass_on(struct state *state, int key);

bool key_is_enter(int key);
/* Applies a key that moves through a list. Returns whether it was one. */
bool key_move_in_list(size_t *position, size_t count, int key);

/* Fills the last line with the keys that a dialog takes. */
void dialog_draw_footer(const char *text);
