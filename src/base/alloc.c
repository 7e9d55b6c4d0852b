#include "base/alloc.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>

void *allocated(void *pointer)
{
	static atomic_bool is_exiting;

	if (pointer)
		return pointer;
	/* A second thread's exit would cut short the handlers that the first is running. */
	while (atomic_exchange(&is_exiting, true))
		pause();
	fputs("evtop: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *xcalloc(size_t count, size_t size)
{
	return allocated(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	return allocated(reallocarray(array, MAX(count, 1), size));
}

char *xstrndup(const char *text, size_t length)
{
	return allocated(strndup(text, length));
}

char *xstrdup(const char *text)
{
	return text ? allocated(strdup(text)) : NULL;
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void string_replace(char **slot, const char *text)
{
	char *copy = xstrdup(text);

	free(*slot);
	*slot = copy;
}

void heap_trim(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
