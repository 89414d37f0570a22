// SPDX-License-Identifier: GPL-2.0-only
#include "odds.h"

static volatile unsigned long sink;

__attribute__((noipa)) int is_multiple(unsigned long i, unsigned long divisor)
{
	return i % divisor == 0;
}

__attribute__((noipa)) void rare(void)
{
	sink += 1;
}

__attribute__((noipa)) void often(void)
{
	sink += 2;
}

__attribute__((noipa)) void after(void)
{
	sink += 3;
}

step_function *step_for(unsigned long i)
{
	return i % 16 ? favourite : outsider;
}

static __attribute__((noinline)) void namesake(unsigned long i)
{
	if (is_multiple(i, 20))
		rare();
	else
		often();
	after();
}

void other_namesake(unsigned long i)
{
	namesake(i);
	after();
}
