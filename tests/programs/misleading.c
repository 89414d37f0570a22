// SPDX-License-Identifier: GPL-2.0-only
/*
 * Burns processor time under stacks that cannot be followed. With no argument, it is under more
 * stack than perf can copy. With one, the frame pointer's register holds an empty list, whose head
 * points to itself.
 */
#include <time.h>

static volatile unsigned int sink;

__attribute__((noinline)) static void spin(void)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 25;

	while (clock() < end) {
		for (int i = 0; i < 200000; i++)
			sink++;
	}
}

__attribute__((noinline)) static void under_an_array(void)
{
	volatile unsigned char array[100000];

	for (unsigned int i = 0; i < sizeof(array); i++)
		array[i] = 0;
	spin();
	sink = array[0];
}

__attribute__((noinline)) static void beside_a_list(void)
{
	static void *head[2] = { head, head };
	long count = 100000000;

	__asm__ volatile("xchg %1, %%rbp; 1: dec %0; jnz 1b; xchg %1, %%rbp"
			 : "+c"(count)
			 : "d"(head));
}

int main(int argc, char **argv)
{
	if (argc > 1 && argv[1])
		beside_a_list();
	else
		under_an_array();
	return 0;
}
