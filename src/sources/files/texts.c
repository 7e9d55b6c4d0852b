#include "sources/files/texts.h"

#include "base/clock.h"
#include "base/proxy.h"
#include "sources/files/definition.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#define MAX_SIZE (PROXY_MAX_ANSWER - 1)
#define MATCH_EVERY_NS (10 * NS_PER_SECOND)

enum {
	NOT_REGULAR = TEXTS_LACK_SOME + 1,
	NOT_TEXT,
};

char *texts_resolve_path(const struct host *host, const char *path, bool has_wildcards)
{
	const char *of_network = text_after(path, "/proc/net/");
	struct buffer resolved = { 0 };

	for (const char *byte = path_is_kernels(path) ? host->root : ""; *byte; byte++) {
		if (has_wildcards && strchr("*?[\\", *byte))
			buffer_putc(&resolved, '\\');
		buffer_putc(&resolved, *byte);
	}
	if (of_network)
		buffer_printf(&resolved, "%s/", host_net_directory(host));
	buffer_puts(&resolved, of_network ?: path);
	return buffer_take(&resolved);
}

/* Merely opening a device or a pipe can do something, and reading one takes another's data. */
static int open_regular(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return errno;
	if (!S_ISREG(status.st_mode))
		return NOT_REGULAR;
	*fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return *fd < 0 ? errno : 0;
}

static int add_text(struct buffer *out, const char *path, const struct buffer *contents)
{
	const char *text = buffer_text(contents);

	if (contents->len > MAX_SIZE)
		return EFBIG;
	if (strlen(text) + 1 < contents->len)
		return NOT_TEXT;
	buffer_add(out, path, strlen(path) + 1);
	buffer_add(out, text, strlen(text) + 1);
	return 0;
}

int texts_read_one(const char *path, struct buffer *out)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	AUTO_CLOSE int fd = -1;

	return open_regular(path, &fd)					 ?:
		       buffer_read(&contents, fd, MAX_SIZE, READ_TO_END) ?:
		       add_text(out, path, &contents);
}

int texts_read_matches(const char *path, struct buffer *out)
{
	glob_t matches = { 0 };
	int error = glob(path, 0, NULL, &matches) ? ENOENT : 0;

	for (size_t i = 0; i < matches.gl_pathc && out->len <= MAX_SIZE; i++)
		error = texts_read_one(matches.gl_pathv[i], out) ?: error;
	globfree(&matches);
	if (out->len > MAX_SIZE)
		return EFBIG;
	return error && out->len ? TEXTS_LACK_SOME : error;
}

struct kept_text {
	char *path;
	int fd;
};

void kept_texts_free(struct kept_texts *kept)
{
	vec_for_each(file, &kept->files) {
		free(file->path);
		close_indirect(&file->fd);
	}
	vec_free(&kept->files);
}

static void match_again(struct kept_texts *kept, const char *path)
{
	glob_t matches = { 0 };

	kept_texts_free(kept);
	kept->matched_ns = now_ns();
	glob(path, 0, NULL, &matches);
	for (size_t i = 0; i < matches.gl_pathc; i++)
		vec_push(&kept->files, (struct kept_text){ xstrdup(matches.gl_pathv[i]), -1 });
	globfree(&matches);
}

int texts_read_kept(struct kept_texts *kept, const struct host *host, const char *path,
		    struct buffer *out)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	int error;

	if (!kept->files.len || now_ns() - kept->matched_ns > MATCH_EVERY_NS)
		match_again(kept, path);
	error = kept->files.len ? 0 : ENOENT;
	vec_for_each(file, &kept->files) {
		int failure = host_read_again(host, &contents, file->path, &file->fd);

		if (!failure)
			failure = add_text(out, file->path, &contents);
		error = failure ?: error;
	}
	if (error)
		kept_texts_free(kept);
	return error && out->len ? TEXTS_LACK_SOME : error;
}

static int read_into(const char *path, char answer[PROXY_MAX_ANSWER], size_t *length)
{
	AUTO_CLOSE int fd = -1;
	int error = open_regular(path, &fd);

	for (ssize_t got = 1; !error && got && *length < PROXY_MAX_ANSWER;) {
		got = read(fd, answer + *length, PROXY_MAX_ANSWER - *length);
		error = got < 0 ? errno : 0;
		*length += MAX(got, 0);
	}
	return error;
}

int texts_read_in_helper(const char *path, struct buffer *out)
{
	AUTO_BUFFER struct buffer contents = { 0 };

	return proxy_call(read_into, path, &contents) ?: add_text(out, path, &contents);
}

static const char *after(const char *string)
{
	return string + strlen(string) + 1;
}

const char *texts_next(const struct buffer *texts, const char *text)
{
	const char *path = text ? after(text) : texts->data;

	return texts->len && path < texts->data + texts->len ? after(path) : NULL;
}

uint64_t texts_id_of_paths(const struct buffer *texts)
{
	uint64_t id = 0;

	for (const char *path = texts->data; texts->len && path < texts->data + texts->len;
	     path = after(after(path)))
		id = id_combine(id, id_of_text(path));
	return id;
}

const char *texts_error(int error)
{
	switch (error) {
	case NOT_REGULAR:
		return "it is a pipe, a device or a directory; write the number to a plain file";
	case NOT_TEXT:
		return "it is binary or UTF-16; save it as UTF-8 text";
	case EFBIG:
		return "it is larger than the limit of 1 MiB";
	default:
		return read_error_text(error);
	}
}
