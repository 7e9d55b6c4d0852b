/* How a source describes an event. */
#pragma once

#include "metrics/value.h"
#include "model/row_kinds.h"

enum event_type {
	EVENT_COUNTER, /* shown as its growth over the interval */
	EVENT_LEVEL, /* shown as it is; adds up across rows */
	EVENT_STATISTIC, /* describes the interval, as a median does; does not add up */
	EVENT_PROPERTY, /* a text, or a signed number that does not add up */
};

enum event_flag {
	/* A task's level that changes only when the task runs. */
	EVENT_STEADY = BIT(0),
	/* A CPU's share can be estimated from where each thread last ran. */
	EVENT_FOLLOWS_CPU = BIT(1),
	/* Its readings come with the times for which it was enabled and running. */
	EVENT_MULTIPLEXED = BIT(2),
	/* CPUs may not be counted, so the machine's total is that of its processes. */
	EVENT_TOTAL_OF_TASKS = BIT(3),
	/* Its scale is a PMU's, which formulas from perf's tables do not expect. */
	EVENT_PMU_SCALE = BIT(4),
	/* It competes for hardware counters, so its values may be scaled. */
	EVENT_SHARES_PMU = BIT(5),
	/* Kernel mode is left out for want of permission. */
	EVENT_USER_ONLY = BIT(6),
	/* Measuring it hooks something that other programs do all the time. */
	EVENT_HOT_PATH = BIT(7),
	/* One bar of a histogram, whose title is its upper bound. */
	EVENT_BUCKET = BIT(8),
	/* Reading it takes long, and holds its process up. */
	EVENT_SLOW = BIT(9),
	/* Its name is in perf's syntax, so it can have a PMU and a name= term. */
	EVENT_PERF_NAME = BIT(10),
	/* It is the length of the interval. */
	EVENT_DURATION = BIT(11),
	/* A level whose total is the mean of its parts, as a frequency's is. */
	EVENT_AVERAGED = BIT(12),
	/* Its total is the largest of its parts, as a temperature's is. */
	EVENT_LARGEST = BIT(13),
	/* Its rows overlap, or a sum of them would mean nothing. */
	EVENT_NO_TOTAL = BIT(14),
	/* Its readings are doubles. */
	EVENT_REAL = BIT(15),
	/* A text that keeps changing, and so cannot label a time series. */
	EVENT_CHANGING_TEXT = BIT(16),
	/* Its file may yet appear, so a log goes on even if it has nothing else to measure. */
	EVENT_COMES_AND_GOES = BIT(17),
	/* A text whose end says most, so it is cut on the left. */
	EVENT_PATH = BIT(18),
	/* Its kind of row usually needs chosen processes, but it does not. */
	EVENT_OF_ANY_TARGET = BIT(19),
	/* A text that says little in a narrow column. */
	EVENT_LONG_TEXT = BIT(20),
	/* Measuring it plants probes in another program. */
	EVENT_UPROBES = BIT(21),
};

/* Another event, whose readings a source uses. */
struct ingredient {
	const char *name;
	enum row_kind kind;
};

/* One row of a source's table of events. */
struct event_spec {
	const char *name;
	const char *title; /* on the screen; NULL for the name */
	enum event_type type;
	enum unit unit;
	unsigned int rows; /* the kinds that the source measures: ON_CPU and so on */
	/* For the source: which file, which keys of it, and which numbers of that to add. */
	unsigned int part;
	uint64_t fields;
	const char *key;
	const char *description;
	unsigned int flags;
	uint8_t marks; /* that its source may give to a reading; CSV has a field for each */
	double scale; /* from a reading to the unit; 0 means 1 */
	const char *unit_name; /* for a unit that the enum lacks */
	const char *why_unknown; /* on the rows where it is undefined or does not apply */
	/* For a thread's counter: a process's that has its ended threads too, when it is known. */
	const char *of_all_threads;
	/* The same for a cgroup, whose own counter has its ended processes too. */
	const char *of_cgroup;
	const char *made_from; /* another event on the same rows, whose readings its source uses */
	/* Events that it needs of every row, outside the target too. One with no name ends them. */
	const struct ingredient *of_everyone;
	unsigned int source_count; /* PMU instances that are summed; 0 means 1 */
};

/* Whether a task's event drifts: it can change while the task sleeps. */
static inline bool event_drifts(const struct event_spec *spec)
{
	return spec->type != EVENT_COUNTER && !(spec->flags & EVENT_STEADY);
}
