// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <profgen/base/error.h>

struct error error_interrupted = { STATUS_INTERRUPTED, "interrupted; nothing was written" };
struct error error_reader_left = { STATUS_READER_LEFT, "the reader closed the pipe" };

static bool error_is_static(const struct error *err)
{
	return err == &error_interrupted || err == &error_reader_left;
}

struct error *error_create(enum status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = memory_vasprintf(format, arguments);
	va_end(arguments);

	struct error *err = memory_malloc(sizeof(*err));

	*err = (struct error){ status, text };
	return err;
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	va_list arguments;

	if (error_is_static(err))
		return err;
	va_start(arguments, format);
	char *context __free = memory_vasprintf(format, arguments);
	va_end(arguments);

	struct error *wrapped = error_create(err->status, "%s: %s", context, err->text);

	error_destroy(err);
	return wrapped;
}

void error_destroy(struct error *err)
{
	if (!err || error_is_static(err))
		return;
	free((char *)err->text);
	free(err);
}
