/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells when perf has skipped a record of a type that it does not know.
 *
 * perf 6 stops at one. perf 7 only warns, and goes on to exit with 0, though the record may have
 * held samples or mappings. Only perf knows which types it knows, and only it sees inside
 * compressed records. So we stand in for its stderr, and pass everything on.
 */
#ifndef PROFGEN_SKIP_WATCH_H
#define PROFGEN_SKIP_WATCH_H

#include <profgen/base/error.h>

#include "stream_tap.h"

struct skip_watch {
	struct stream_tap tap; /* the owner stops it */
	bool skipped;
};

/* Only while no other thread is running. */
void skip_watch_start(struct skip_watch *watch);

/* Fails if a record was skipped. */
__must_check struct error *skip_watch_check(const struct skip_watch *watch);

#endif
