// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include <profgen/base/clock.h>
#include <profgen/session/progress.h>

#define FIRST_DELAY_SECONDS 0.5
#define INTERVAL_SECONDS 0.2
#define LINE "\rperf-profgen: %" PRIu64 " samples read"

void progress_init(struct progress *progress, bool quiet)
{
	*progress = (struct progress){ .enabled = !quiet && isatty(STDERR_FILENO),
				       .due = clock_seconds() + FIRST_DELAY_SECONDS };
}

void progress_update(struct progress *progress, u64 samples)
{
	if (!progress->enabled || clock_seconds() < progress->due)
		return;
	fprintf(stderr, LINE, samples);
	progress->shown = true;
	progress->due = clock_seconds() + INTERVAL_SECONDS;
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
