// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include <profgen/base/message.h>
#include <profgen/base/string_pool.h>

static atomic_bool doubted;

static void message_print(const char *label, const char *text)
{
	struct buffer out __buffer = {};
	char *copy __free = memory_strdup(text);
	char *rest = copy;

	buffer_printf(&out, "perf-profgen: %s", label);
	for (char *line; (line = strsep(&rest, "\n"));) {
		buffer_add_printable(&out, line);
		buffer_add_string(&out, rest ? "\n  " : "\n");
	}
	fputs(buffer_text(&out), stderr);
}

static bool is_news(const char *text)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct string_pool said;

	pthread_mutex_lock(&lock);

	size_t before = said.strings.count;

	string_pool_add(&said, text);

	bool news = said.strings.count > before;

	pthread_mutex_unlock(&lock);
	return news;
}

__printf(3, 0) static void message_format(const char *label, bool once, const char *format,
					  va_list arguments)
{
	struct buffer text __buffer = {};

	buffer_vprintf(&text, format, arguments);
	if (!once || is_news(buffer_text(&text)))
		message_print(label, buffer_text(&text));
}

void message_note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	message_format("", false, format, arguments);
	va_end(arguments);
}

void message_warning(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	message_format("warning: ", true, format, arguments);
	va_end(arguments);
}

void message_doubt(const char *format, ...)
{
	va_list arguments;

	doubted = true;
	va_start(arguments, format);
	message_format("warning: ", true, format, arguments);
	va_end(arguments);
}

struct error *message_refuse_doubts(const char *outcome)
{
	return doubted ? error_failure("--strict makes a failure of the warning above%s", outcome) :
			 NULL;
}

int message_error(struct error *err)
{
	if (!err)
		return 0;

	int status = err->status;

	if (err != &error_reader_left)
		message_print("error: ", err->text);
	error_destroy(err);
	return status;
}
