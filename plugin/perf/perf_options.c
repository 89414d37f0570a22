// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/file_contents.h>
#include <profgen/base/path.h>

#include "perf_options.h"

/* The words, which are kept in @bytes. There are none unless all can be read. */
static struct cursor read_words(struct buffer *bytes)
{
	struct error *err = file_contents_read("/proc/self/cmdline", UINT64_MAX, bytes);
	struct cursor words = cursor_over(bytes->bytes.items, err ? 0 : bytes->bytes.count);

	error_destroy(err);
	return words;
}

bool perf_options_show_only_header(void)
{
	struct buffer bytes __buffer = {};

	/* perf takes any unambiguous start of an option. */
	for (struct cursor words = read_words(&bytes); cursor_left(&words);)
		if (has_prefix(cursor_string(&words), "--header-"))
			return true;
	return false;
}

/* Passes over the next option and its value. False if it may be a filter. */
static bool skip_harmless(struct cursor *words)
{
	static const char *const flags[] = { "-f",
					     "--force",
					     "--no-demangle",
					     "--show-mmap-events",
					     "--show-task-events",
					     "--show-lost-events" };
	static const char *const with_value[] = { "-i",		"--input",  "-F",      "--fields",
						  "-s",		"--script", "--symfs", "--kallsyms",
						  "--dlfilter", "--dlarg" };
	const char *word = cursor_string(words);

	array_for_each(flag, flags)
		if (!strcmp(word, *flag))
			return true;
	array_for_each(option, with_value) {
		size_t length = strlen(*option);

		if (!strcmp(word, *option)) {
			cursor_string(words);
			return !words->failed;
		}
		if (has_prefix(word, *option) && (length == 2 || word[length] == '='))
			return true;
	}
	return false;
}

bool perf_options_filter_nothing(void)
{
	struct buffer bytes __buffer = {};
	struct cursor words = read_words(&bytes);

	while (strcmp(cursor_string(&words), "script") != 0)
		if (words.failed)
			return false;
	while (cursor_left(&words))
		if (!skip_harmless(&words))
			return false;
	return true;
}
