/* Runs the rules after each interval, and gives the frame a row for each of their findings. */
#pragma once

#include "rules/finding.h"

struct rules;

enum rules_memory {
	REMEMBER_NOTHING, /* a finding's row goes when it ends */
	REMEMBER_RECENT, /* it stays for a while */
	REMEMBER_ALL, /* it goes, but returns at rules_conclude */
};

/* Why the engine's target can have no findings, or NULL. */
const char *rules_obstacle(const struct engine *engine);

/* It is the engine's `analyser` until it is freed. A recorder must have been attached by now. */
struct rules *rules_new(struct engine *engine, const struct rule_list *list,
			enum rules_memory memory, struct error *error);
void rules_free(struct rules *rules);
/* NULL if the engine has none. */
struct rules *rules_of(const struct engine *engine);

/* Those that have rows, worst first. It lasts until the next interval. */
const findings *rules_findings(const struct rules *rules);
/* The one of a finding row, or NULL. */
const struct finding *rules_find(const struct rules *rules, const struct row *row);
/* Gives rows to all that are remembered and held at a time on the wall clock or later. */
void rules_conclude(struct rules *rules, uint64_t from_wall_ns);

/* Whether they have run for as long as the built-in ones take to find what is under way. */
bool rules_have_looked_enough(const struct rules *rules);
/* Adds a line for each reason why rules could not be checked, or could blame nobody. */
void rules_add_obstacles(const struct rules *rules, strings *lines);
/* Moves what went wrong with actions since the last call, if the engine has rules. */
void rules_take_warnings(const struct engine *engine, strings *warnings);
