// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/shell_word.h>

#define SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+,./-=:"

void shell_word_add(struct buffer *out, const char *word)
{
	const char *quote = !*word || word[strspn(word, SAFE)] ? "'" : "";

	buffer_printf(out, " %s", quote);
	for (; *word; word++)
		if (*word == '\'')
			buffer_add_string(out, "'\\''");
		else
			buffer_add(out, word, 1);
	buffer_add_string(out, quote);
}
