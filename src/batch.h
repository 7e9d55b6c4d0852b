/* Batch mode: sample at each tick, and write a log. */
#pragma once

#include "output/format.h"

struct batch {
	struct engine *engine;
	const struct format *format;
	struct report report;
	uint64_t interval_ns;
	size_t count; /* 0 for no end */
	strings notes_given;
};

bool batch_run(struct batch *batch, struct error *error);
void batch_free(struct batch *batch);
