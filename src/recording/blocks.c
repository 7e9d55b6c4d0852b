#include "recording/blocks.h"

#include <endian.h>
#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <zstd.h>

#define MAGIC "evtoprec"
#define COMPRESSION_LEVEL 3
#define SEARCH_SIZE 4096

/* Both headers are little-endian, and are frames that zstd skips. */
struct __attribute__((packed)) file_header {
	uint32_t skippable, size;
	char magic[8];
	uint32_t version;
	uint64_t marker;
	uint32_t check;
};

struct __attribute__((packed)) block_header {
	uint32_t skippable, size;
	uint64_t marker;
	uint64_t wall_ns;
	uint32_t run, number, flags, length;
	uint32_t check;
};

_Static_assert(sizeof(struct block_header) == BLOCK_HEADER_SIZE, "the format has changed");

#define FRAME_START(type) htole32(ZSTD_MAGIC_SKIPPABLE_START), htole32(sizeof(type) - 8)

/* FNV-1a, of all of a header but its last field. */
static uint32_t check_of(const void *header, size_t size)
{
	uint32_t hash = 2166136261U;

	for (size_t i = 0; i < size - sizeof(hash); i++)
		hash = (hash ^ ((const uint8_t *)header)[i]) * 16777619U;
	return htole32(hash);
}

static struct file_header file_header_for(uint64_t marker)
{
	struct file_header header = { FRAME_START(header), MAGIC, htole32(RECORDING_VERSION),
				      marker };

	header.check = check_of(&header, sizeof(header));
	return header;
}

void blocks_update_size(struct blocks *blocks)
{
	struct stat status;

	if (fstat(blocks->fd, &status) == 0)
		blocks->size = status.st_size;
}

/* Every block has it too. */
static void recover_marker(struct blocks *blocks)
{
	struct block block;

	blocks->takes_any_marker = true;
	if (blocks_find_from(blocks, blocks->first, &block))
		(void)!pread(blocks->fd, &blocks->marker, sizeof(blocks->marker),
			     block.offset + (off_t)offsetof(struct block_header, marker));
	blocks->takes_any_marker = false;
}

/* Afterwards `first` is 0 if the file holds no more than a part of a header. */
static bool read_file_header(struct blocks *blocks, int fd, const char *path, struct error *error)
{
	struct file_header header = { 0 }, usual = file_header_for(0);
	struct stat status;
	ssize_t got;

	*blocks = (struct blocks){ fd, path };
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return fail(error, "%s: a recording must be a plain file", path);
	blocks->size = status.st_size;
	got = pread(fd, &header, sizeof(header), 0);
	if (got < 0)
		return fail(error, "cannot read %s: %s", path, strerror(errno));
	if (memcmp(&header, &usual, MIN((size_t)got, offsetof(struct file_header, version))) != 0)
		return fail(error, "%s is not a recording of evtop's, and is left as it is", path);
	if ((size_t)got >= offsetof(struct file_header, marker) &&
	    le32toh(header.version) > RECORDING_VERSION)
		return fail(error,
			    "%s has format version %u, and this evtop knows up to %d; use a newer "
			    "evtop",
			    path, le32toh(header.version), RECORDING_VERSION);
	if ((size_t)got < sizeof(header))
		return true;
	blocks->marker = header.marker;
	blocks->first = sizeof(header);
	if (header.check != check_of(&header, sizeof(header)))
		recover_marker(blocks);
	return true;
}

bool blocks_open(struct blocks *blocks, int fd, const char *path, struct error *error)
{
	return read_file_header(blocks, fd, path, error) &&
	       (blocks->first || fail(error, "%s holds no interval", path));
}

static int append(struct blocks *blocks, const struct buffer *bytes)
{
	int failure = buffer_write(bytes, blocks->fd);

	if (failure)
		(void)!ftruncate(blocks->fd, blocks->size);
	else
		blocks->size += (off_t)bytes->len;
	return failure;
}

static off_t end_of_whole_blocks(const struct blocks *blocks)
{
	struct block last = { .end = blocks->first };

	if (blocks_find_before(blocks, blocks->size, &last) && last.end > blocks->size)
		return last.offset;
	return blocks->size - last.end < (off_t)sizeof(struct block_header) ? last.end :
									      blocks->size;
}

bool blocks_open_to_append(struct blocks *blocks, int fd, const char *path, struct error *error)
{
	struct file_header header;
	int failure;

	if (!read_file_header(blocks, fd, path, error))
		return false;
	blocks->size = blocks->first ? end_of_whole_blocks(blocks) : 0;
	failure = ftruncate(fd, blocks->size) == 0 ? 0 : errno;
	if (!failure && !blocks->first) {
		(void)!getrandom(&blocks->marker, sizeof(blocks->marker), 0);
		header = file_header_for(blocks->marker);
		blocks->first = sizeof(header);
		failure = append(blocks, &(struct buffer){ (char *)&header, sizeof(header) });
	}
	return !failure || fail(error, "cannot write to %s: %s", path, strerror(failure));
}

void blocks_close(struct blocks *blocks)
{
	close_indirect(&blocks->fd);
	buffer_free(&blocks->scratch);
	ZSTD_freeCCtx(blocks->compressor);
	ZSTD_freeDCtx(blocks->decompressor);
}

int blocks_append(struct blocks *blocks, struct block block, const struct buffer *payload)
{
	struct block_header header = { FRAME_START(header),    blocks->marker,
				       htole64(block.wall_ns), htole32(block.run),
				       htole32(block.number),  htole32(block.flags) };
	size_t room = ZSTD_compressBound(payload->len), length;
	char *bytes;

	if (payload->len > MAX_PAYLOAD_SIZE)
		return EOVERFLOW;
	if (!blocks->compressor) {
		blocks->compressor = allocated(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(blocks->compressor, ZSTD_c_compressionLevel,
				       COMPRESSION_LEVEL);
		ZSTD_CCtx_setParameter(blocks->compressor, ZSTD_c_checksumFlag, true);
	}
	bytes = buffer_resize(&blocks->scratch, sizeof(header) + room);
	length = ZSTD_compress2(blocks->compressor, bytes + sizeof(header), room, payload->data,
				payload->len);
	if (ZSTD_isError(length))
		return ENOMEM;
	header.length = htole32(length);
	header.check = check_of(&header, sizeof(header));
	memcpy(bytes, &header, sizeof(header));
	buffer_truncate(&blocks->scratch, sizeof(header) + length);
	return append(blocks, &blocks->scratch);
}

static bool parse_header(const struct blocks *blocks, const char *bytes, off_t offset,
			 struct block *block)
{
	const struct block_header *header = (const void *)bytes;

	if (header->skippable != htole32(ZSTD_MAGIC_SKIPPABLE_START) ||
	    (header->marker != blocks->marker && !blocks->takes_any_marker) ||
	    header->check != check_of(header, sizeof(*header)))
		return false;
	*block = (struct block){ le64toh(header->wall_ns), le32toh(header->run),
				 le32toh(header->number),  le32toh(header->flags),
				 le32toh(header->length),  offset };
	block->end = offset + (off_t)sizeof(*header) + block->length;
	return true;
}

/* Among those that begin in a stretch of SEARCH_SIZE bytes at most. */
static bool search(const struct blocks *blocks, off_t from, off_t to, bool wants_last,
		   struct block *block)
{
	char bytes[SEARCH_SIZE + sizeof(struct block_header)];
	ssize_t got = pread(blocks->fd, bytes, to - from + sizeof(struct block_header) - 1, from);
	ssize_t places = got - (ssize_t)sizeof(struct block_header) + 1;

	for (ssize_t i = 0; i < places; i++) {
		ssize_t at = wants_last ? places - 1 - i : i;

		if (parse_header(blocks, bytes + at, from + at, block))
			return true;
	}
	return false;
}

bool blocks_find_from(const struct blocks *blocks, off_t offset, struct block *block)
{
	for (; offset < blocks->size; offset += SEARCH_SIZE) {
		if (search(blocks, offset, offset + SEARCH_SIZE, false, block))
			return true;
	}
	return false;
}

bool blocks_find_before(const struct blocks *blocks, off_t offset, struct block *block)
{
	for (; offset > blocks->first; offset -= SEARCH_SIZE) {
		if (search(blocks, MAX(offset - SEARCH_SIZE, blocks->first), offset, true, block))
			return true;
	}
	return false;
}

bool blocks_find_earlier(const struct blocks *blocks, uint64_t wall_ns, struct block *block)
{
	bool found = false;

	for (off_t low = blocks->first, high = blocks->size; low < high;) {
		off_t middle = low + (high - low) / 2;
		struct block next;

		if (blocks_find_from(blocks, middle, &next) && next.wall_ns < wall_ns) {
			*block = next;
			found = true;
			low = next.offset + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

bool blocks_read(struct blocks *blocks, const struct block *block, struct buffer *payload)
{
	unsigned long long size;
	char *bytes;

	if (block->end > blocks->size || block->length > ZSTD_compressBound(MAX_PAYLOAD_SIZE))
		return false;
	bytes = buffer_resize(&blocks->scratch, block->length);
	if (pread(blocks->fd, bytes, block->length, block->end - block->length) != block->length)
		return false;
	size = ZSTD_getFrameContentSize(bytes, block->length);
	blocks->decompressor = blocks->decompressor ?: allocated(ZSTD_createDCtx());
	return size <= MAX_PAYLOAD_SIZE &&
	       ZSTD_decompressDCtx(blocks->decompressor, buffer_resize(payload, size), size, bytes,
				   block->length) == size;
}
