/* Metrics in the JSON form of perf's tables. */
#pragma once

#include "metrics/catalogue.h"

#include <jansson.h>

/* A parsed file, and a cursor in its text: jansson keeps no positions. */
struct json_file {
	json_t *root;
	const char *name; /* outlives the metrics */
	const char *text;
	const char *cursor;
	unsigned int line;
	enum strictness strictness;
};

/* The text must outlive the file. */
bool json_file_parse(struct json_file *file, const char *name, const char *text,
		     enum strictness strictness, struct error *error);
void json_file_free(struct json_file *file);

/* NULL if the key is missing, or is not a string. */
const char *json_entry_text(const json_t *entry, const char *key);

/*
 * Makes a metric of an entry that has a name and a formula; else returns NULL.
 * Entries must be taken in the order of the file.
 */
struct metric *json_entry_to_metric(struct json_file *file, const json_t *entry);
