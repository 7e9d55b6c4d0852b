/* A compiled expression, and its evaluation for one row at a time. */
#pragma once

#include "base/buffer.h"
#include "base/pattern.h"
#include "base/vec.h"
#include "metrics/history.h"

typedef VEC(struct value) values;
/* What programs read: each event's values by row slot, at the event's number. NULL is unknown. */
typedef VEC(const values *) inputs;

struct instruction {
	enum op op;
	uint32_t operands[3]; /* earlier instructions */
	bool whole_machine; /* the same in every row */
	bool feeds_history; /* a function over time remembers its result, or one made from it */
	uint16_t intervals; /* that a function over time was given */
	union {
		uint32_t input; /* OP_NAME */
		struct history *history;
		struct pattern *pattern; /* OP_TEXT_MATCHES */
		char *string; /* OP_STRING */
	};
};

struct program {
	VEC(struct instruction) code; /* the last gives the result */
	values results; /* by instruction; constants stay in place */
	enum unit unit;
	strings missing; /* names that this machine does not have */
	unsigned int other_owners; /* see program_share */
	bool has_history;
};

struct program *program_new_constant(struct value value);

void instruction_free(struct instruction *instruction);
/* Returns the program, which now lasts until program_free has been called once more. */
struct program *program_share(struct program *program);
void program_free(struct program *program);
/* Appends a text that only programs that compute the same have in common. */
void program_signature(const struct program *program, struct buffer *out);

struct value program_evaluate(struct program *program, const inputs *in, struct row_id row);

/* How a value of a row that is idle, with no counts and the same levels, goes on in time. */
enum idle_value {
	IDLE_ZERO, /* a count, or a multiple of one */
	IDLE_CONSTANT,
	IDLE_POSITIVE, /* it varies, but is known and above 0 */
	IDLE_VARIES,
};

typedef enum idle_value idle_input(const void *context, uint32_t input);

/* Whether its result is sure to stay the same for an idle row. */
bool program_is_constant_when_idle(const struct program *program, idle_input *of_input,
				   const void *context);
/* Whether program_remember would store for an idle row what it stored the last time. */
bool program_remembers_same_when_idle(const struct program *program, idle_input *of_input,
				      const void *context);

/* Whether it uses more of the past than the last interval. */
bool program_looks_far_back(const struct program *program);
/* More intervals than any recording has. */
#define REACH_ALL (SIZE_MAX / 2)

/* How many earlier intervals its value can depend on. */
size_t program_reach(const struct program *program);
/* Stores what the functions over time need of this interval, before the inputs move on. */
void program_remember(struct program *program, const inputs *in, struct row_id row);
/* The same for those inside system(): once an interval, after the rows. */
void program_remember_machine(struct program *program, const inputs *in);
/* As if no interval had gone before. */
void program_forget(struct program *program);
