/*
 * Keeps a profile up to date from the rings. One thread empties them and decides
 * when to thin the sampling; another unwinds, which can take long for a new file.
 */
#pragma once

#include "sources/profile/rings.h"
#include "sources/profile/samples.h"

struct sampler;

/* Takes the rings. The samples must outlive it. NULL if its threads cannot be started. */
struct sampler *sampler_new(const struct profile_kind *kind, struct rings *rings,
			    struct samples *samples);
void sampler_free(struct sampler *sampler);

/* Between these two, the profile has every sample so far and may be read. */
void sampler_hold(struct sampler *sampler);
void sampler_release(struct sampler *sampler);
