// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <profgen/session/progress.h>

#define FIRST_DELAY_MS 500
#define INTERVAL_MS 200
#define LINE "\rperf-profgen: %" PRIu64 " samples read"

static u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (u64)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void progress_init(struct progress *progress, bool quiet)
{
	*progress = (struct progress){ .enabled = !quiet && isatty(STDERR_FILENO),
				       .due = now_ms() + FIRST_DELAY_MS };
}

void progress_update(struct progress *progress, u64 samples)
{
	if (!progress->enabled || now_ms() < progress->due)
		return;
	fprintf(stderr, LINE, samples);
	progress->shown = true;
	progress->due = now_ms() + INTERVAL_MS;
}

void progress_finish(struct progress *progress, u64 samples, const char *next)
{
	progress_update(progress, samples);
	if (progress->shown)
		fprintf(stderr, LINE "%s\n", samples, next);
	progress->shown = false;
}

void progress_abandon(const struct progress *progress)
{
	if (progress->shown)
		TEMP_FAILURE_RETRY(write(STDERR_FILENO, "\n", 1));
}
