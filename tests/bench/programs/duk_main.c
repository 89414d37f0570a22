// SPDX-License-Identifier: GPL-2.0-only
/* Runs a script under Duktape (Debian's duktape-dev) and prints its value. */
#include <err.h>
#include <stdio.h>

#include "duktape.h"

int main(int argc, char **argv)
{
	static char source[1 << 16];

	if (argc != 2)
		errx(2, "usage: duk SCRIPT");

	FILE *file = fopen(argv[1], "r");

	if (!file)
		err(2, "%s", argv[1]);
	if (!fread(source, 1, sizeof(source) - 1, file) || !feof(file))
		errx(2, "%s is empty, unreadable or too long", argv[1]);
	fclose(file);

	duk_context *engine = duk_create_heap_default();

	if (!engine)
		errx(2, "out of memory");

	int failed = duk_peval_string(engine, source);

	puts(duk_safe_to_string(engine, -1));
	return failed != 0;
}
