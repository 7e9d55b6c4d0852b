/*
 * The compiler's intermediate form: operations that refer to earlier ones,
 * with constants folded and units inferred as they are added.
 */
#pragma once

#include "metrics/compiler.h"

struct node {
	struct instruction instruction;
	struct value constant; /* OP_CONSTANT */
	enum unit unit;
	const void *event; /* OP_NAME; NULL if the name was not found */
	char *missing_name;
	char *complaint; /* to fail with if the result turns out to need this node */
	const struct formula *formula;
	size_t offset;
};

typedef VEC(struct node) graph;

/* These return the index of the node that stands for the result. */
uint32_t graph_add(graph *nodes, struct node node);
uint32_t graph_add_constant(graph *nodes, struct value constant);
uint32_t graph_add_operation(graph *nodes, struct instruction instruction);

/* Makes a program of the nodes that `result` depends on, and asks for their events. */
struct program *graph_link(graph *nodes, uint32_t result, const struct environment *environment,
			   struct error *error);
void graph_free(graph *nodes);
