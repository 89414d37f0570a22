/* SPDX-License-Identifier: GPL-2.0-only */
/* Why `perf script` ended before the plugin could speak, as far as can be told afterwards. */
#ifndef PROFGEN_PERF_FAILURE_H
#define PROFGEN_PERF_FAILURE_H

#include <profgen/options/options.h>

/* @file is what perf was to read, or NULL for a stream, and @name is what the user calls that. */
__error struct error *perf_failure(const struct options *options, const char *file,
				   const char *name, int wait_status);

#endif
