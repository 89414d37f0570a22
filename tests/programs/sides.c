// SPDX-License-Identifier: GPL-2.0-only
/* Nearly all the work is in a leaf that needs no frame. `left` asks for three quarters of it. */
static volatile unsigned int sink;

__attribute__((noinline)) void leaf(unsigned int steps)
{
	while (steps--)
		sink += steps;
}

__attribute__((noinline)) void left(void)
{
	leaf(300);
	sink++;
}

__attribute__((noinline)) void right(void)
{
	leaf(100);
	sink++;
}

int main(void)
{
	for (int round = 0; round < 15000; round++) {
		left();
		right();
	}
	return 0;
}
