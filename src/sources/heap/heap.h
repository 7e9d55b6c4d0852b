/* The profile of the live heap: what was allocated, and has not been freed. */
#pragma once

#include "sources/profile/profile_kind.h"

extern const struct profile_kind heap_profile;
extern const struct collector_ops heap_collector;
