// SPDX-License-Identifier: GPL-2.0-only
/* Three stages of work. A build with -DSLOWDOWN=4 makes the lightest four times as slow. */
#include <stdlib.h>

#ifndef SLOWDOWN
#define SLOWDOWN 1
#endif

static volatile unsigned long sink = 1;

static inline __attribute__((always_inline)) void churn(long times)
{
	unsigned long state = sink;

	while (times--)
		state = state * state + 12345; /* churn */
	sink = state;
}

__attribute__((noinline)) static void parse(long size)
{
	churn(4 * size);
}

__attribute__((noinline)) static void plan(long size)
{
	churn(SLOWDOWN * size); /* plan */
}

__attribute__((noinline)) static void execute(long size)
{
	churn(3 * size);
}

int main(void)
{
	for (int i = 0; i < 100; i++) {
		/* A timer in step with equal rounds would hit the same stages each time. */
		long size = 100000 + random() % 200000;

		parse(size);
		plan(size);
		execute(size);
	}
	return 0;
}
