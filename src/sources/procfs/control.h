/* Signals and renices a task, unless its id has passed to another. */
#pragma once

#include "engine/control.h"
#include "sources/host.h"

struct task_control task_control_for(const struct host *host);
