/* A user's BPF object. All calls to libbpf are here. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <linux/bpf.h>

struct object;

struct object_map {
	const char *name;
	enum bpf_map_type type;
	size_t key_size, value_size, max_entries;
	int fd; /* once the object is loaded */
};

/* Reads an object, or compiles C source. Nothing enters the kernel yet. */
struct object *object_open(const char *path, struct error *error);
void object_free(struct object *object);

bool object_has_programs(const struct object *object);
/* Returns false past the last one. */
bool object_map(const struct object *object, size_t index, struct object_map *map);

/* These return 0 or an errno, with an error that is fit to show. */
int object_load(struct object *object, struct error *error);
int object_attach(struct object *object, struct error *error);
void object_detach(struct object *object);
