// SPDX-License-Identifier: GPL-2.0-only
/* Known odds for GCC to find again. odds_sink.c has what it calls, out of the optimiser's sight. */
#include <stdlib.h>

#include "odds.h"

__attribute__((noinline)) void choose(unsigned long i)
{
	if (is_multiple(i, 10)) {
		rare();
		rare();
	} else {
		often();
		often();
	}
	after();
}

static inline __attribute__((always_inline)) void helper(unsigned long i)
{
	if (is_multiple(i, 4))
		rare();
	else
		often();
	after();
}

__attribute__((noinline)) void inlines(unsigned long i)
{
	helper(i);
	after();
}

/* Each constant gets a clone at -O3: one has odds of 1 in 2, the other of 1 in 10. */
static __attribute__((noinline)) void cloned(unsigned long i, unsigned long divisor)
{
	if (is_multiple(i, divisor))
		rare();
	else
		often();
	after();
}

/* odds_sink.c has a function of this name too, which runs half as often. */
static __attribute__((noinline)) void namesake(unsigned long i)
{
	if (is_multiple(i, 5))
		rare();
	else
		often();
	after();
}

unsigned long favourite(unsigned long i)
{
	after();
	return i + 1;
}

unsigned long outsider(unsigned long i)
{
	rare();
	return i + 2;
}

__attribute__((noinline)) unsigned long dispatch(unsigned long i)
{
	step_function *step = step_for(i);
	unsigned long next = step(i);

	after();
	return next;
}

int main(int argc, char **argv)
{
	unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	for (unsigned long i = 0; i < rounds; i++) {
		choose(i);
		inlines(i);
		cloned(i, 2);
		cloned(i, 10);
		namesake(i);
		namesake(i);
		other_namesake(i);
		dispatch(i);
	}
	return 0;
}
