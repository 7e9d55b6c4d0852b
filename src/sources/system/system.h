/* The sources that describe the whole machine. Each adds itself, and declares its events. */
#pragma once

#include "model/events.h"
#include "model/host.h"
#include "model/target.h"

/* The host must outlive them. */
void cpustat_register(struct events *events, const struct host *host);
void cpufreq_register(struct events *events, const struct host *host);
void schedstat_register(struct events *events, const struct host *host);
void machine_register(struct events *events, const struct host *host);
void netdev_register(struct events *events, const struct host *host);
void link_speed_register(struct events *events, const struct host *host);
void interrupts_register(struct events *events, const struct host *host);
void sensors_register(struct events *events, const struct host *host);
void kernel_log_register(struct events *events, const struct host *host);
void slabs_register(struct events *events, const struct host *host);
void topology_register(struct events *events, const struct host *host);
void constants_register(struct events *events, const struct host *host,
			const struct target *target);

/* Of all CPUs since boot; 0 if it cannot be read. */
uint64_t cpustat_busy_ns(const struct host *host, struct buffer *scratch);
