#include "recording/recorder.h"

#include "base/safe_path.h"
#include "recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>

/* Opening a recording anywhere reads at most so many blocks, and damage loses as many. */
#define KEY_EVERY 60

struct recorder {
	struct witness witness;
	struct blocks blocks;
	json_t *description;
	struct image image;
	struct buffer payload;
	struct block last;
	size_t until_key;
	bool has_intervals;
};

static void recorder_replan(struct witness *witness, const struct snapshot *snapshot)
{
	struct recorder *recorder = (struct recorder *)witness;

	description_follow(recorder->description, snapshot);
	recorder->until_key = 0;
}

static void begin_key_block(struct recorder *recorder)
{
	AUTO_FREE char *json = allocated(json_dumps(recorder->description, JSON_COMPACT));

	buffer_add(&recorder->payload, json, strlen(json) + 1);
	image_free(&recorder->image);
	description_lay_out(recorder->description, &recorder->image);
	recorder->until_key = KEY_EVERY;
}

/* A later baseline, as at a change of pane, is kept as a short interval: no count is lost. */
static bool recorder_take(struct witness *witness, const struct snapshot *snapshot,
			  enum refresh refresh, struct error *error)
{
	struct recorder *recorder = (struct recorder *)witness;
	struct block *block = &recorder->last;
	int failure;

	recorder->has_intervals |= refresh == REFRESH_SAMPLE;
	block->wall_ns = snapshot->wall_time_ns;
	block->number++;
	block->flags = (recorder->until_key ? 0 : BLOCK_KEY) |
		       (recorder->has_intervals ? 0 : BLOCK_BASELINE);
	buffer_truncate(&recorder->payload, 0);
	if (!recorder->until_key)
		begin_key_block(recorder);
	image_write(&recorder->image, snapshot, &recorder->payload);
	failure = blocks_append(&recorder->blocks, *block, &recorder->payload);
	recorder->until_key = failure ? 0 : recorder->until_key - 1;
	return !failure || fail(error, "cannot write to %s: %s; what it holds is intact",
				recorder->blocks.path, strerror(failure));
}

static void recorder_free(struct witness *witness)
{
	struct recorder *recorder = (struct recorder *)witness;

	blocks_close(&recorder->blocks);
	json_decref(recorder->description);
	image_free(&recorder->image);
	buffer_free(&recorder->payload);
	free(recorder);
}

/* It holds command lines, which can hold secrets. */
static int open_file(const char *path, struct error *error)
{
	const int flags = O_RDWR | O_APPEND | O_CREAT | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
	struct safe_path place;
	int fd;

	if (!safe_path_resolve(&place, path, error))
		return -1;
	fd = openat(place.directory, place.name, flags | place.open_flags, 0600);
	if (fd < 0)
		error_set(error, "cannot write to %s: %s", path, strerror(errno));
	safe_path_free(&place);
	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return fd;
	error_set(error, "another evtop is recording to %s; choose another file", path);
	close(fd);
	return -1;
}

/* So the last description names every event in the file, and a replay need read no other. */
static void inherit_events(struct recorder *recorder)
{
	struct parsed_description last = { 0 };

	reader_describe(&recorder->blocks, UINT64_MAX, &last);
	json_object_update(json_object_get(recorder->description, "events"),
			   json_object_get(last.json, "events"));
	json_decref(last.json);
}

enum recorder_opening recorder_attach(struct engine *engine, const struct host *host,
				      const char *path, struct error *error)
{
	static const struct witness_ops ops = { recorder_replan, recorder_take, recorder_free };
	int fd = open_file(path, error);
	struct recorder *recorder;

	if (fd < 0)
		return RECORDER_FAILED;
	recorder = NEW(struct recorder);
	recorder->witness.ops = &ops;
	engine->witness = &recorder->witness;
	if (!blocks_open_to_append(&recorder->blocks, fd, path, error))
		return recorder->blocks.first ? RECORDER_FAILED : RECORDER_REFUSED;
	recorder->description = description_new(engine, host);
	inherit_events(recorder);
	(void)!getrandom(&recorder->last.run, sizeof(recorder->last.run), 0);
	return RECORDER_OPENED;
}
