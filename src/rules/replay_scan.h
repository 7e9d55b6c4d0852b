/*
 * Goes through a whole recording in the background, for the load and the findings of each part.
 * A child process does that, with a copy of the engine, so the screen's own stays where it is.
 */
#pragma once

#include "engine/engine.h"
#include "view/rule.h"

struct replay_scan;

/* What a part of the recording had. */
struct scanned_part {
	struct value busy_pct; /* the CPUs', on average; unknown until the scan has got there */
	bool has_finding;
	enum severity worst;
};

/* Before any thread is started or any table is watched. NULL if no process can be started. */
struct replay_scan *replay_scan_start(struct engine *engine);
void replay_scan_free(struct replay_scan *scan);

/* The rest take NULL for a scan that is done and has found nothing. */

bool replay_scan_is_done(struct replay_scan *scan);
/* Whether the recording has grown since the scan began. */
bool replay_scan_lacks_end(const struct replay_scan *scan, const struct timeline *timeline);
/* From one place up to another. */
struct scanned_part replay_scan_part(const struct replay_scan *scan, int64_t from, int64_t to);
/* Where the first finding after a place appears; PLACE_NONE if none has been found so far. */
int64_t replay_scan_next_finding(const struct replay_scan *scan, int64_t after);
