// SPDX-License-Identifier: GPL-2.0-only
/* Three stages of work. A build with -DSLOWDOWN=4 makes the lightest four times as slow. */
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

__attribute__((noinline)) static void parse(void)
{
	churn(800000);
}

__attribute__((noinline)) static void plan(void)
{
	churn(200000L * SLOWDOWN); /* plan */
}

__attribute__((noinline)) static void execute(void)
{
	churn(600000);
}

int main(void)
{
	for (int i = 0; i < 100; i++) {
		parse();
		plan();
		execute();
	}
	return 0;
}
