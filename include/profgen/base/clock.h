/* SPDX-License-Identifier: GPL-2.0-only */
/* The monotonic clock, by which `record` has perf stamp its samples too. */
#ifndef PROFGEN_CLOCK_H
#define PROFGEN_CLOCK_H

#include <time.h>

#include <profgen/base/compiler.h>

static inline u64 clock_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (u64)now.tv_sec * 1000000000 + (u64)now.tv_nsec;
}

static inline double clock_seconds(void)
{
	return (double)clock_nanoseconds() / 1e9;
}

#endif
