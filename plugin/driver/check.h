/* SPDX-License-Identifier: GPL-2.0-only */
/* `perf profgen check`: whether a profile still fits a new build. */
#ifndef PROFGEN_CHECK_H
#define PROFGEN_CHECK_H

#include <profgen/options/options.h>

__must_check struct error *check_run(const struct options *options);

#endif
