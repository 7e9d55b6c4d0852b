/* The source of the events on call paths: which code has touched new memory. */
#pragma once

#include "engine/events.h"
#include "sources/host.h"

void allocations_register(struct events *events, const struct host *host);
