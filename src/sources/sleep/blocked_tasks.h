/* What sleeping tasks wait for, and for how long. */
#pragma once

#include "model/events.h"
#include "model/host.h"

void blocked_on_register(struct events *events, const struct host *host);
void stuck_time_register(struct events *events, const struct host *host);
