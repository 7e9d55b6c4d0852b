/* A thread that runs one job at a time, and reports its end on a descriptor. */
#pragma once

#include "base/error.h"

struct worker;

struct worker *worker_new(void (*job)(void *argument), void *argument, struct error *error);
/* The worker must be idle. */
void worker_free(struct worker *worker);

void worker_start(struct worker *worker);
bool worker_is_busy(const struct worker *worker);

/* Becomes readable when the job has ended. */
int worker_fd(const struct worker *worker);
/* Waits for the job's end. The worker is then idle, and what the job wrote is visible. */
void worker_finish(struct worker *worker);
