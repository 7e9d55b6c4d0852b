/* An expression compiled for one kind of row, with the events that it needs. */
#pragma once

#include "engine/frame.h"

struct query {
	struct program *program; /* NULL if there is none */
	enum row_kind kind;
	needs needs;
	/* For a row that has not changed: its value stays, and its history needs no entry. */
	bool is_constant_when_idle, remembers_same_when_idle;
};

/* The copy shares the program, and so its history. */
struct query query_share(const struct query *query);
void query_free(struct query *query);

static inline struct value query_evaluate(const struct query *query, const struct frame *frame,
					  uint32_t slot)
{
	struct row_id row = { slot, frame->rows[query->kind].slots.at[slot].serial };

	return program_evaluate(query->program, &frame->inputs, row);
}

/* For one that needs no event. */
struct value query_constant(const struct query *query);

/* Whether this machine has every event that it needs, permitted or not. */
bool query_exists_here(const struct query *query);
/* Whether it comes to an unknown constant on these rows, as the machine's pressure does. */
bool query_is_never_known(const struct query *query);
/* Whether it needs a level that can change while a task sleeps. */
bool query_drifts(const struct query *query);
/* Sets the two members about idle rows, once it has been compiled. */
void query_study_idle_rows(struct query *query);
uint8_t query_possible_marks(const struct query *query, const struct target *target);
/* Whether it needs an event with one of these flags. */
bool query_needs_flag(const struct query *query, unsigned int flags);

/* Whether no row of the frame can have a value. */
bool query_has_failed(const struct query *query, const struct frame *frame);
/* Adds the sources' reasons for its missing or limited values. */
void query_add_notes(const struct query *query, const struct frame *frame, strings *notes);
