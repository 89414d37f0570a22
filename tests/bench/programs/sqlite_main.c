// SPDX-License-Identifier: GPL-2.0-only
/* Runs a script on an SQLite database in memory, and prints the values that it selects. */
#include <err.h>
#include <sqlite3.h>
#include <stdio.h>

/* NOLINTNEXTLINE(misc-unused-parameters): SQLite sets them */
static int print_row(void *unused, int columns, char **values, char **names)
{
	for (int i = 0; i < columns; i++)
		puts(values[i] ?: "NULL");
	return 0;
}

int main(int argc, char **argv)
{
	char *script = NULL;
	size_t size = 0;
	sqlite3 *database;

	if (argc != 2)
		errx(2, "usage: sqlite SCRIPT");

	FILE *file = fopen(argv[1], "r");

	if (!file || getdelim(&script, &size, '\0', file) < 0)
		err(2, "%s", argv[1]);
	fclose(file);

	if (sqlite3_open(":memory:", &database) ||
	    sqlite3_exec(database, script, print_row, NULL, NULL))
		errx(1, "%s", sqlite3_errmsg(database));
	return 0;
}
