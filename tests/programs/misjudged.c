// SPDX-License-Identifier: GPL-2.0-only
/* Its hints are wrong, so the compiler lays out the hot path badly. */
#include <stdio.h>

static volatile unsigned int sink;

int main(void)
{
#ifdef CHANGED /* as in a later release, whose blocks have other numbers */
	if (sink)
		puts("never");
#endif
	for (unsigned int i = 0; i < 100000; i++) {
		if (__builtin_expect(i % 64 != 0, 0))
			sink += i;
		else
			sink ^= 5;
		if (__builtin_expect(i % 32 != 7, 0))
			sink *= 3;
	}
	printf("%u\n", sink);
	return 0;
}
