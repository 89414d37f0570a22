/* SPDX-License-Identifier: GPL-2.0-only */
/* A line on the terminal that shows a long run to be alive. Short runs show nothing. */
#ifndef PROFGEN_PROGRESS_H
#define PROFGEN_PROGRESS_H

#include <profgen/base/compiler.h>

struct progress {
	bool enabled, shown;
	double due; /* by clock_seconds() */
};

void progress_init(struct progress *progress, bool quiet);

/* Reads the clock, so call it now and then rather than for each sample. */
void progress_update(struct progress *progress, u64 samples);

/* Ends the line, if there is one, with what happens next. */
void progress_finish(struct progress *progress, u64 samples, const char *next);

/* Ends the line, if one is shown. Any thread may call it, as it takes no lock of stdio. */
void progress_abandon(const struct progress *progress);

#endif
