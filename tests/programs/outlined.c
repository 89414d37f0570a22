// SPDX-License-Identifier: GPL-2.0-only
/* A path that the compiler takes for cold and can outline, though it runs 1,000 times. */

static volatile int sink;

__attribute__((cold, noinline)) void complain(int value)
{
	sink += value;
}

/* Weak, to keep it out of main(): nothing is outlined from a noinline function. */
__attribute__((weak)) void check(int value)
{
	if (value % 7 == 0) {
		complain(value);
		complain(value + 1);
		complain(value + 2);
	}
	sink++;
}

int main(void)
{
	for (int value = 0; value < 7000; value++)
		check(value);
	return 0;
}
