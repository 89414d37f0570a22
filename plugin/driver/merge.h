/* SPDX-License-Identifier: GPL-2.0-only */
/* `perf profgen merge`: profiles from the sum of counts files, which it reads one at a time. */
#ifndef PROFGEN_MERGE_H
#define PROFGEN_MERGE_H

#include <profgen/options/options.h>

__must_check struct error *merge_run(struct options *options);

#endif
