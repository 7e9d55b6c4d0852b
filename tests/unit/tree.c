#include "tests/unit/unit.h"

#include "tests/unit/tree.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static void make_file(const char *root, char *line)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, strsep(&line, " "));
	FILE *file;

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = allocated(fopen(path, "we"));
	fprintf(file, "%s\n", line);
	assert_int_equal(fclose(file), 0);
}

void tree_make(struct host *host, const char *files)
{
	AUTO_FREE char *root = xasprintf("%s/evtop-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	AUTO_ERROR struct error error = { 0 };
	AUTO_STRINGS strings lines = { 0 };

	assert_non_null(mkdtemp(root));
	strings_add(&lines, "proc/uptime 1.00 1.00");
	strings_split(&lines, files, "\n");
	vec_for_each(line, &lines)
		make_file(root, *line);
	assert_true(host_init(host, root, &error));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

void tree_remove(const struct host *host)
{
	assert_int_equal(nftw(host->root, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}
