#include "symbols/kernel_symbols.h"

#include <fcntl.h>

#define MAX_FILE_SIZE (256 << 20)
/* The file gives no sizes. Code that was loaded after it was read must not take another's name. */
#define LARGEST_FUNCTION (64 << 10)

/* A line is ADDRESS TYPE NAME, and perhaps a tab and [MODULE]. Hidden addresses are 0. */
static void add_line(struct kernel_symbols *symbols, char *line)
{
	uint64_t address = strtoull(line, &line, 16);
	char *name;

	if (!address || strnlen(line, 4) < 4 || !strchr("tTwW", line[1]))
		return;
	name = line + 3;
	*strchrnul(name, '\t') = '\0';
	vec_push(&symbols->table, (struct function){ address, LARGEST_FUNCTION, name,
						     UINT16_MAX - strspn(name, "_") });
}

static void read_table(struct kernel_symbols *symbols, const struct host *host)
{
	AUTO_FREE char *path = xasprintf("%s/proc/kallsyms", host->root);
	capability_set raised = privilege_raise(PRIVILEGE_KERNEL_SYMBOLS);
	int error = buffer_read_file(&symbols->texts, AT_FDCWD, path, MAX_FILE_SIZE, READ_TO_END);

	privilege_lower(raised);
	symbols->is_read = true;
	for (char *rest = error ? NULL : symbols->texts.data; rest;)
		add_line(symbols, strsep(&rest, "\n"));
	functions_sort(&symbols->table);
}

const char *kernel_symbols_find(struct kernel_symbols *symbols, const struct host *host,
				uint64_t address)
{
	const struct function *function;

	if (!symbols->is_read)
		read_table(symbols, host);
	function = functions_find(&symbols->table, address);
	return function ? function->name : NULL;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	buffer_free(&symbols->texts);
	vec_free(&symbols->table);
}
