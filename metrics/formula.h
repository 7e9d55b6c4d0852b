/* An expression's text and where it was written, so that errors can point into it. */
#pragma once

#include "base/error.h"

#define FORMULA_MAX_LENGTH 65536
#define FORMULA_MAX_DEPTH 256

/* How to treat a name that this machine does not know. */
enum strictness {
	/* Typed for this machine: every name must exist. */
	NAMES_STRICT,
	/* May be shared between machines: other hardware's events are unavailable, not wrong. */
	NAMES_PORTABLE,
	/* From perf's tables: any unknown name only makes the metric unavailable. */
	NAMES_FOREIGN,
};

struct origin {
	const char *source; /* a file or a flag; outlives the formula */
	unsigned int line, column; /* of the first character; 0 if not in a file */
	enum strictness strictness;
	bool is_sealed; /* its names mean what is built in, even if the user has defined them again
			 */
};

struct formula {
	char *text; /* NULL if there is none */
	struct origin origin;
};

void formula_set(struct formula *formula, const char *text, struct origin origin);
/* The place of one of its bytes. */
struct origin formula_origin_at(const struct formula *formula, size_t offset);
void formula_free(struct formula *formula);

/* Sets an error that gives the place, the message, and the text with a caret at `offset`. */
void formula_error(const struct formula *formula, size_t offset, struct error *error,
		   const char *format, ...) PRINTF_LIKE(4);

#define formula_fail(...) (formula_error(__VA_ARGS__), false)
