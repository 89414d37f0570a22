// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/runner/perf_command.h>

const char *perf_command_program(void)
{
	const char *perf = getenv("PERF");

	return perf && *perf ? perf : "perf";
}

/* perf only sets $PERF_BUILDID_DIR, for the commands that it runs, so it needs the option. */
void perf_command_begin(string_vector *arguments)
{
	const char *cache = getenv("PERF_BUILDID_DIR");

	child_add(arguments, perf_command_program());
	if (cache && *cache)
		child_add(arguments, "--buildid-dir", cache);
}

struct error *perf_command_start(struct child *child, const string_vector *arguments, int input,
				 int output, int log)
{
	int failure = child_start(child, (char *const *)arguments->items, input, output, log);

	if (!failure)
		return NULL;
	return error_failure("cannot run %s: %s; install perf 5.14 or later, or name it in $PERF",
			     arguments->items[0], strerror(failure));
}
