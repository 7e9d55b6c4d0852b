/* A question on the last line, with its mistakes shown just above. */
#pragma once

#include "ui/dialog.h"

struct prompt;

/* Only `accept` is required. */
struct question {
	/* Returns false, with the error set, to leave the prompt open. */
	bool (*accept)(struct state *state, const struct prompt *prompt, struct error *error);
	void (*changed)(struct state *state, const struct prompt *prompt);
	void (*cancel)(struct state *state);
	bool completes_names; /* with Tab: events and metrics */
};

struct prompt {
	struct dialog dialog;
	const struct question *question;
	char *label;
	struct buffer text;
	struct error remark; /* a mistake, or what Tab could not choose between */
	chosen_tasks tasks; /* that the question is about, if any */
};

struct prompt *prompt_open(struct state *state, const struct question *question, const char *label,
			   const char *initial);

static inline const char *prompt_text(const struct prompt *prompt)
{
	return buffer_text(&prompt->text);
}
