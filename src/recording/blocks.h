/* A recording's file: a header, and a checksummed block for each sample. See docs/recording.md. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

#define RECORDING_VERSION 1
#define BLOCK_HEADER_SIZE 44
#define MAX_PAYLOAD_SIZE (256 << 20)

enum block_flag {
	BLOCK_KEY = 1 << 0, /* it can be read without those before it */
	BLOCK_BASELINE = 1 << 1, /* it ends no interval */
};

struct block {
	uint64_t wall_ns;
	uint32_t run; /* random, and the same for one start of evtop */
	uint32_t number; /* within the run */
	uint32_t flags;
	uint32_t length; /* of its compressed payload */
	off_t offset, end;
};

struct blocks {
	int fd;
	const char *path;
	uint64_t marker; /* random, so that no recorded text can pass for a block */
	bool takes_any_marker;
	off_t first, size;
	struct buffer scratch;
	void *compressor, *decompressor;
};

/* These take the descriptor, and refuse a file that is not a recording of a known version. */
bool blocks_open(struct blocks *blocks, int fd, const char *path, struct error *error);
/* Also begins an empty file, and takes away a last block that was never completed. */
bool blocks_open_to_append(struct blocks *blocks, int fd, const char *path, struct error *error);
void blocks_close(struct blocks *blocks);

/* Returns 0 or an errno. Nothing is left of a block that could not be written whole. */
int blocks_append(struct blocks *blocks, struct block block, const struct buffer *payload);

/* For a file that is still being recorded. */
void blocks_update_size(struct blocks *blocks);

/* These find sound headers. Such a block can still be damaged, or reach past the file's end. */

/* The first that begins at `offset` or later. */
bool blocks_find_from(const struct blocks *blocks, off_t offset, struct block *block);
/* The last that begins before `offset`. */
bool blocks_find_before(const struct blocks *blocks, off_t offset, struct block *block);
/* The last whose time is before `wall_ns`, by bisection. */
bool blocks_find_earlier(const struct blocks *blocks, uint64_t wall_ns, struct block *block);

/* False if it is damaged. */
bool blocks_read(struct blocks *blocks, const struct block *block, struct buffer *payload);
