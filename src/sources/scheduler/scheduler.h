/* Why tasks wait for a CPU. */
#pragma once

#include "model/events.h"
#include "model/host.h"

void culprits_register(struct events *events, const struct host *host);
void affinity_register(struct events *events, const struct host *host);
