#include "base/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

int files_list(strings *names, int directory, const char *path)
{
	struct dirent **entries;
	int count = scandirat(directory, path, &entries, NULL, versionsort);

	if (count < 0)
		return errno;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			strings_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

DIR *files_take_directory(int fd)
{
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	int error = errno;

	if (!listing && fd >= 0)
		close(fd);
	errno = error;
	return listing;
}

bool files_is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool files_read_text(struct buffer *contents, const char *path, struct error *error)
{
	int failure = buffer_read_file(contents, AT_FDCWD, path, USER_FILE_MAX_SIZE, READ_TO_END);
	const size_t mark = strlen(BYTE_ORDER_MARK);

	if (failure == EFBIG)
		return fail(error, "%s: larger than the limit of %d MiB", path,
			    USER_FILE_MAX_SIZE >> 20);
	if (failure)
		return fail(error, "cannot read %s: %s", path, strerror(failure));
	if (strlen(contents->data) != contents->len)
		return fail(error, "%s: this is binary or UTF-16; save it as UTF-8 text", path);
	if (text_after(contents->data, BYTE_ORDER_MARK)) {
		memmove(contents->data, contents->data + mark, contents->len - mark);
		buffer_truncate(contents, contents->len - mark);
	}
	return true;
}

int files_append(int fd, const struct buffer *bytes, off_t least_size)
{
	off_t done = 0, end;
	int failure = 0;

	while (!failure && (size_t)done < bytes->len) {
		ssize_t wrote =
			TEMP_FAILURE_RETRY(write(fd, bytes->data + done, bytes->len - done));

		failure = wrote < 0 ? errno : 0;
		done += MAX(wrote, 0);
	}
	end = lseek(fd, 0, SEEK_CUR);
	if (!failure && end - done < least_size)
		failure = FILES_TRUNCATED;
	/* Undo a partial write, unless another writer has appended after it. */
	if (failure && done && lseek(fd, 0, SEEK_END) == end && ftruncate(fd, end - done) == 0)
		lseek(fd, 0, SEEK_END);
	return failure;
}

bool files_is_pipe(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}
