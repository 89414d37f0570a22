/* SPDX-License-Identifier: GPL-2.0-only */
/* `perf profgen diff`: views of what changed between two recordings or counts files. */
#ifndef PROFGEN_DIFF_H
#define PROFGEN_DIFF_H

#include <profgen/options/options.h>

/* If perf fails and has said why, only @status tells. */
__must_check struct error *diff_run(const struct options *options, int *status);

#endif
