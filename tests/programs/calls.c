// SPDX-License-Identifier: GPL-2.0-only
/* Calls of the kinds that are hard to name. It is only ever sampled by generated recordings. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline))

volatile int sink;
int (*volatile taken)(const char *);

KEPT void leaf(void)
{
	sink = 1; /* store */
}

static inline __attribute__((always_inline)) void inner(void)
{
	leaf(); /* call */
	sink = 2;
}

static inline __attribute__((always_inline)) void middle(void)
{
	inner(); /* inner */
	sink = 3;
}

KEPT void outer(void)
{
	middle(); /* middle */
	sink = 4;
}

KEPT static void hidden(void)
{
	sink = 5;
}

KEPT void doomed(void)
{
	abort(); /* abort */
}

KEPT void neighbour(void)
{
	sink = 6;
}

int main(int argc, char **argv)
{
	outer();
	hidden();
	/* A function whose address is taken too has its stub in .plt.got. */
	taken = puts;
	puts(argv[0]);
	return (int)strlen(argv[0]) + (getenv(argv[argc - 1]) != NULL);
}
