// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include <profgen/base/spelling.h>

#define MOST_SLIPS 2
/* In a shorter word, a slip leaves too little to go by. */
#define LETTERS_PER_SLIP 4

/* Whether @slips letters that are wrong, missing, extra or swapped can turn @b into @a. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as @slips */
static bool is_within(const char *a, const char *b, size_t slips)
{
	for (; *a && *a == *b; b++)
		a++;
	if (!*a || !*b)
		return strlen(a) + strlen(b) <= slips;
	if (!slips--)
		return false;
	return is_within(a + 1, b + 1, slips) || is_within(a + 1, b, slips) ||
	       is_within(a, b + 1, slips) ||
	       (a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, slips));
}

void guess_consider(struct guess *guess, const char *typed, const char *word)
{
	size_t most = min(strlen(word) / LETTERS_PER_SLIP, (size_t)MOST_SLIPS);

	for (size_t slips = 0; slips <= most && (!guess->word || slips < guess->slips); slips++)
		if (is_within(typed, word, slips))
			*guess = (struct guess){ word, slips };
}
