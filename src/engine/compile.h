/* Makes queries, by answering the compiler's questions about events and constants. */
#pragma once

#include "engine/engine.h"

/* `owner` is the metric that the formula belongs to, or NULL. */
bool query_compile(struct query *query, struct engine *engine, enum row_kind kind,
		   const struct formula *formula, const struct metric *owner, struct error *error);
/* The same, but a text is refused with this message. */
bool query_compile_number(struct query *query, struct engine *engine, enum row_kind kind,
			  const struct formula *formula, const struct metric *owner,
			  const char *refusal, struct error *error);
bool query_compile_event(struct query *query, struct engine *engine, enum row_kind kind,
			 const struct formula *name, struct error *error);
