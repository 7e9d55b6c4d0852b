/* The kinds of value that flags, the configuration and the screen's prompts take. */
#pragma once

#include "base/error.h"
#include "model/row_kinds.h"

bool parse_interval(const char *text, uint64_t unit_ns, uint64_t *interval_ns, struct error *error);
/* In seconds. Unlike an interval, it can be 0. */
bool parse_duration(const char *text, uint64_t *duration_ns, struct error *error);
bool parse_count(const char *text, size_t *count, struct error *error);
bool parse_factor(const char *text, double *factor, struct error *error);
bool parse_yes_or_no(const char *text, bool *answer, struct error *error);
/* NULL ends the choices. */
bool parse_choice(const char *text, const char *const *choices, unsigned int *index,
		  struct error *error);
/* What parse_row_kind takes, as a list for users. The caller frees it. */
char *row_kind_choices(void);
bool parse_row_kind(const char *text, enum row_kind *kind, struct error *error);
/* Refuses a name that an expression could not mention, or that logs use for something else. */
bool check_name(const char *name, const char *of, struct error *error);
