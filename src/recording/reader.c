#include "recording/reader.h"

#include <inttypes.h>

#define MAX_DESCRIPTION_SIZE (16 << 20)

/* It comes first in a key block, and ends in a NUL. */
static bool parse_description(struct parsed_description *description, const struct block *block,
			      const struct buffer *payload)
{
	size_t length = strlen(payload->data);

	if (description->offset != block->offset) {
		json_decref(description->json);
		description->json = length < MIN(payload->len, MAX_DESCRIPTION_SIZE) ?
					    json_loadb(payload->data, length, 0, NULL) :
					    NULL;
		description->offset = block->offset;
	}
	return description->json;
}

static bool follows(const struct block *block, const struct block *earlier)
{
	return block->run == earlier->run && block->number == earlier->number + 1;
}

static bool decode(struct reader *reader, const struct block *block)
{
	const struct buffer *payload = &reader->payload;
	size_t start = 0;

	reader->continues = reader->has_image && follows(block, &reader->block);
	reader->has_image = false;
	if (!(reader->continues || (block->flags & BLOCK_KEY)) ||
	    !blocks_read(&reader->blocks, block, &reader->payload))
		return false;
	if (block->flags & BLOCK_KEY) {
		image_free(&reader->image);
		reader->layouts++;
		if (!parse_description(&reader->description, block, payload) ||
		    !description_lay_out(reader->description.json, &reader->image))
			return false;
		start = strlen(payload->data) + 1;
	}
	reader->block = *block;
	reader->has_image = image_read(&reader->image, payload->data + start, payload->len - start);
	return reader->has_image;
}

static void report_damage(struct reader *reader, off_t from, off_t to)
{
	if (to <= reader->reported_until)
		return;
	reader->reported_until = to;
	vec_push(&reader->timeline.troubles,
		 xasprintf("%s is damaged; what lies from byte %jd to byte %jd is skipped",
			   reader->blocks.path, (intmax_t)from, (intmax_t)to));
}

/* One that reaches past the file's end is still being written, or was cut short. */
static bool find_whole(const struct reader *reader, off_t offset, struct block *block)
{
	while (blocks_find_from(&reader->blocks, offset, block)) {
		if (block->end <= reader->blocks.size)
			return true;
		offset = block->offset + 1;
	}
	return false;
}

static bool is_unfinished(const struct reader *reader, off_t offset)
{
	struct block block;

	return blocks_find_from(&reader->blocks, offset, &block) ?
		       block.offset == offset && block.end > reader->blocks.size :
		       reader->blocks.size - offset < BLOCK_HEADER_SIZE;
}

static bool reader_advance(struct timeline *timeline, enum refresh *refresh)
{
	struct reader *reader = (struct reader *)timeline;
	off_t expected = reader->next;
	struct block block;

	blocks_update_size(&reader->blocks);
	for (off_t from = expected; find_whole(reader, from, &block); from = block.offset + 1) {
		if (!decode(reader, &block))
			continue;
		if (block.offset != expected)
			report_damage(reader, expected, block.offset);
		reader->next = block.end;
		reader->continues &= !reader->has_jumped;
		reader->has_jumped = false;
		timeline->last_ns = MAX(timeline->last_ns, block.wall_ns);
		*refresh = reader->continues && !(block.flags & BLOCK_BASELINE) ? REFRESH_SAMPLE :
										  REFRESH_BASELINE;
		return true;
	}
	if (!is_unfinished(reader, expected))
		report_damage(reader, expected, reader->blocks.size);
	return false;
}

static bool find_interval(const struct reader *reader, uint64_t wall_ns, enum landing landing,
			  struct block *block)
{
	const struct blocks *blocks = &reader->blocks;
	bool found = blocks_find_earlier(blocks, wall_ns, block);

	if (landing == LAND_FROM)
		found = find_whole(reader, found ? block->offset + 1 : blocks->first, block);
	while (found && ((block->flags & BLOCK_BASELINE) || block->end > blocks->size))
		found = landing == LAND_FROM ? find_whole(reader, block->offset + 1, block) :
					       blocks_find_before(blocks, block->offset, block);
	return found;
}

static size_t reader_seek(struct timeline *timeline, uint64_t wall_ns, enum landing landing,
			  size_t lead)
{
	struct reader *reader = (struct reader *)timeline;
	struct block start, key, earlier;
	size_t steps = 1;

	blocks_update_size(&reader->blocks);
	if (!find_interval(reader, wall_ns, landing, &start))
		return 0;
	for (; steps <= lead && blocks_find_before(&reader->blocks, start.offset, &earlier) &&
	       follows(&start, &earlier);
	     steps++)
		start = earlier;
	for (key = start;
	     !(key.flags & BLOCK_KEY) && blocks_find_before(&reader->blocks, key.offset, &key);)
		;

	reader->has_image = false;
	while (key.offset < start.offset && decode(reader, &key) &&
	       blocks_find_from(&reader->blocks, key.end, &key))
		;
	reader->next = start.offset;
	reader->has_jumped = true;
	return steps;
}

static bool read_description(struct blocks *blocks, const struct block *block,
			     struct parsed_description *description)
{
	AUTO_BUFFER struct buffer payload = { 0 };

	return (block->flags & BLOCK_KEY) && blocks_read(blocks, block, &payload) &&
	       parse_description(description, block, &payload);
}

json_t *reader_describe(struct blocks *blocks, uint64_t wall_ns,
			struct parsed_description *description)
{
	struct block block;

	for (bool found = blocks_find_earlier(blocks, wall_ns, &block); found;
	     found = blocks_find_before(blocks, block.offset, &block)) {
		if (read_description(blocks, &block, description))
			return description->json;
	}
	for (off_t from = blocks->first; blocks_find_from(blocks, from, &block);
	     from = block.offset + 1) {
		if (read_description(blocks, &block, description))
			return description->json;
	}
	return NULL;
}

bool reader_open(struct reader *reader, int fd, const char *path, struct error *error)
{
	static const struct timeline_ops ops = { reader_advance, reader_seek };
	struct block first, last;

	*reader = (struct reader){ { &ops } };
	if (!blocks_open(&reader->blocks, fd, path, error))
		return false;
	if (!find_interval(reader, 0, LAND_FROM, &first))
		return fail(error, "%s holds no interval", path);
	reader->next = reader->blocks.first;
	reader->timeline.first_ns = first.wall_ns;
	reader->timeline.last_ns = find_interval(reader, UINT64_MAX, LAND_BEFORE, &last) ?
					   MAX(last.wall_ns, first.wall_ns) :
					   first.wall_ns;
	return true;
}

void reader_close(struct reader *reader)
{
	blocks_close(&reader->blocks);
	buffer_free(&reader->payload);
	json_decref(reader->description.json);
	image_free(&reader->image);
	strings_free(&reader->timeline.troubles);
}
