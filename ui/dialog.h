/* Something that takes the keyboard for a while: a prompt, a list, the help. */
#pragma once

#include "ui/state.h"

#define KEY_ESCAPE 27
#define CONTROL(letter) ((letter)&0x1f)

/* Each kind begins with this, and is one allocation. */
struct dialog {
	const struct dialog_ops *ops;
};

struct dialog_ops {
	bool covers_page;
	void (*draw)(struct dialog *dialog, struct state *state);
	/* Returns false to close it. */
	bool (*take_key)(struct dialog *dialog, struct state *state, int key);
	void (*release)(struct dialog *dialog, struct state *state); /* may be NULL */
	void (*record)(struct dialog *dialog); /* after each interval; may be NULL */
	void (*forget)(struct dialog *dialog); /* what it has recorded; may be NULL */
};

/* `size` is that of a struct that begins with a dialog. Returns it, zeroed. */
void *dialog_open(struct state *state, size_t size, const struct dialog_ops *ops);
void dialog_close(struct state *state);
void dialog_take_key(struct state *state, int key);

bool key_is_enter(int key);
/* Applies a key that types or erases. Returns whether it was one. */
bool key_edit_text(struct buffer *text, int key);
/* Applies a key that moves through a list. Returns whether it was one. */
bool key_move_in_list(size_t *position, size_t count, int key);

/* Fills the last line with the keys that a dialog takes. */
void dialog_draw_footer(const char *text);
