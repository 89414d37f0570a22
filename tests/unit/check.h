/* SPDX-License-Identifier: GPL-2.0-only */
/* A failed check names itself and ends the test. */
#ifndef PROFGEN_CHECK_H
#define PROFGEN_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_that(int holds, const char *file, int line, const char *text)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
	exit(1);
}

#define CHECK(...) check_that(!!(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)
#define CHECK_TEXT(actual, expected) CHECK(!strcmp(actual, expected))

#endif
