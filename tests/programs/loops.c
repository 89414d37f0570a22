// SPDX-License-Identifier: GPL-2.0-only
/* Tests find lines here by the word in their trailing comment. */
volatile unsigned int sink;

__attribute__((noinline)) void unrolled(unsigned int count)
{
#pragma clang loop unroll_count(2)
	for (unsigned int i = 0; i < count; i++)
		sink = i; /* copied */
}

__attribute__((noinline)) void guess(unsigned int value)
{
	if (value & 0x10000)  /* unpredictable */
		sink = value; /* guarded */
	sink = 0;
}

int main(void)
{
	unsigned int seed = 1;

	for (int i = 0; i < 2000; i++) {
		seed = seed * 1664525 + 1013904223;
		guess(seed ^ seed >> 13);
	}
	unrolled(1001 + sink);
	return 0;
}
