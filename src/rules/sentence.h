/* A text with figures in it, written as in "{disk} takes {disk_latency} for each request". */
#pragma once

#include "view/column.h"

/* A zeroed one is empty. */
struct sentence {
	strings words; /* before each figure, and after the last */
	VEC(struct column) figures;
};

/* If it fails, the sentence must still be freed. */
bool sentence_compile(struct sentence *sentence, struct engine *engine, enum row_kind kind,
		      const struct formula *text, struct error *error);
void sentence_free(struct sentence *sentence);

/* An unknown figure is written as "?". The caller frees the result. */
char *sentence_write(const struct sentence *sentence, const struct frame *frame, uint32_t slot);
