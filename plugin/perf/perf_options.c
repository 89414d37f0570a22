// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/child.h>
#include <profgen/base/file_contents.h>
#include <profgen/base/path.h>
#include <profgen/options/options.h>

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
static bool skip_harmless(struct cursor *words, bool *shows_records)
{
	static const char *const flags[] = { "-f", "--force", "--no-demangle" };
	static const char *const shows[] = { MAP_WATCH_OPTIONS };
	static const char *const with_value[] = { "-i",		"--input",  "-F",      "--fields",
						  "-s",		"--script", "--symfs", "--kallsyms",
						  "--dlfilter", "--dlarg" };
	const char *word = cursor_string(words);

	/* A perf with our patch passes the rest on to the plugin. */
	if (!strcmp(word, "--"))
		return cursor_bytes(words, cursor_left(words));
	array_for_each(flag, flags)
		if (!strcmp(word, *flag))
			return true;
	array_for_each(flag, shows)
		if (!strcmp(word, *flag))
			return *shows_records = true;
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

/* Where the options of `perf script` start among @words, if all are harmless; else NULL. */
static const u8 *find_harmless(struct cursor words, bool *shows_records)
{
	while (strcmp(cursor_string(&words), "script") != 0)
		if (words.failed)
			return NULL;

	const u8 *options = words.at;

	while (cursor_left(&words))
		if (!skip_harmless(&words, shows_records))
			return NULL;
	return options;
}

bool perf_options_filter_nothing(void)
{
	struct buffer bytes __buffer = {};

	return find_harmless(read_words(&bytes), &(bool){ false });
}

void perf_options_restart(void)
{
	struct buffer bytes __buffer = {};
	struct cursor words = read_words(&bytes);
	bool shows_records = false;
	const u8 *options = find_harmless(words, &shows_records);
	char *perf __free = options && !shows_records ? realpath("/proc/self/exe", NULL) : NULL;
	string_vector arguments __vector = {};

	if (!perf)
		return;
	while (cursor_left(&words)) {
		vector_push(&arguments, cursor_string(&words));
		if (words.at == options)
			child_add(&arguments, MAP_WATCH_OPTIONS, "--dlarg", "--restarted");
	}
	vector_push(&arguments, NULL);
	execv(perf, (char *const *)arguments.items);
}
