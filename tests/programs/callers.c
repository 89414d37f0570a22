// SPDX-License-Identifier: GPL-2.0-only
/* Spends a fifth of a second below main, outer and inner, in the way that its argument names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

static volatile unsigned long sink;
static const char *volatile empty = "";

FRAME void leaf(void)
{
	for (int i = 0; i < 100000; i++)
		sink++;
}

FRAME void handler(int number)
{
	leaf();
	sink += number;
}

FRAME void descend(int depth)
{
	volatile char room[256];

	room[depth] = 1;
	if (depth)
		descend(depth - 1);
	else
		leaf();
	sink += room[depth];
}

/* Aligned and variable at once, which makes GCC describe the frame with expressions. */
FRAME void realign(int size)
{
	volatile char fixed[64] __attribute__((aligned(64))), variable[size];

	fixed[0] = variable[0] = 1;
	leaf();
	sink += fixed[0] + variable[0];
}

FRAME void inner(const char *way)
{
	struct timespec now;

	if (!strcmp(way, "signal"))
		raise(SIGUSR1);
	else if (!strcmp(way, "deep"))
		descend(20);
	else if (!strcmp(way, "realign"))
		realign((int)strlen(way));
	else if (!strcmp(way, "vdso"))
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	else if (!strcmp(way, "plt"))
		for (int i = 0; i < 100000; i++)
			sink += strlen(empty);
	else if (!strcmp(way, "kernel"))
		for (int i = 0; i < 1000; i++)
			sink += getppid();
	else
		leaf();
	sink++;
}

FRAME void outer(const char *way)
{
	inner(way);
	sink++;
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, handler);
	while (clock() < CLOCKS_PER_SEC / 5)
		outer(argv[argc - 1]);
	return EXIT_SUCCESS;
}
