// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "skip_watch.h"

/* From perf_session__process_event(). */
#define COMPLAINT "Unsupported header type"

static ssize_t overhear(void *cookie, const char *text, size_t size)
{
	struct skip_watch *watch = cookie;

	if (size >= strlen(COMPLAINT) && !memcmp(text, COMPLAINT, strlen(COMPLAINT)))
		watch->skipped = true;
	return (ssize_t)fwrite(text, 1, size, watch->tap.replaced);
}

void skip_watch_start(struct skip_watch *watch)
{
	stream_tap_start(&watch->tap, &stderr, overhear, watch);
}

struct error *skip_watch_check(const struct skip_watch *watch)
{
	if (!watch->skipped)
		return NULL;
	return error_failure(
		"perf skipped a record of a type that it does not know, so nothing was written; "
		"the recording is corrupt, or needs a newer perf");
}
