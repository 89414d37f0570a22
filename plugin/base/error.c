// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <profgen/base/error.h>
#include <profgen/base/shortage.h>

struct error error_no_memory = { STATUS_FAILURE, "out of memory" };
struct error error_interrupted = { STATUS_INTERRUPTED, "interrupted; nothing was written" };
struct error error_reader_left = { STATUS_READER_LEFT, "the reader closed the pipe" };

static bool error_is_static(const struct error *err)
{
	return err == &error_no_memory || err == &error_interrupted || err == &error_reader_left;
}

struct error *error_create(enum status status, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return &error_no_memory;

	struct error *err = malloc(sizeof(*err));

	if (!err) {
		free(text);
		return &error_no_memory;
	}
	*err = (struct error){ status, text };
	return err;
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	va_list arguments;
	char *context;

	if (error_is_static(err))
		return err;
	va_start(arguments, format);
	int length = vasprintf(&context, format, arguments);
	va_end(arguments);
	if (length < 0)
		return err;

	struct error *wrapped = error_create(err->status, "%s: %s", context, err->text);

	free(context);
	error_destroy(err);
	return wrapped;
}

void error_destroy(struct error *err)
{
	if (err == &error_no_memory)
		shortage_note();
	if (!err || error_is_static(err))
		return;
	free((char *)err->text);
	free(err);
}
