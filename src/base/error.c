#include "base/error.h"

#include "base/text.h"

void error_set(struct error *error, const char *format, ...)
{
	AUTO_FREE char *old = error->message;
	va_list arguments;

	va_start(arguments, format);
	error->message = xvasprintf(format, arguments);
	va_end(arguments);
}

void error_clear(struct error *error)
{
	free(error->message);
	error->message = NULL;
}

void complain(const char *format, ...)
{
	AUTO_BUFFER struct buffer safe = { 0 };
	AUTO_FREE char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = xvasprintf(format, arguments);
	va_end(arguments);

	buffer_puts(&safe, "evtop: ");
	for (char *rest = message; rest;) {
		text_printable(&safe, strsep(&rest, "\n"), SIZE_MAX);
		buffer_putc(&safe, '\n');
	}
	buffer_write(&safe, STDERR_FILENO);
}
