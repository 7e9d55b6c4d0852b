/* A perf event as a kind of profile. */
#pragma once

#include "sources/perf/counter.h"
#include "sources/profile/profile_kind.h"

/* It has the counter's name, on stack rows. The counter must outlive it. */
struct profile_kind profile_of_counter(const struct counter *counter);
