// SPDX-License-Identifier: GPL-2.0-only
/* One branch misses, in toss(), and twice as often under one caller as under the other. */
static unsigned long state = 88172645463325252;
volatile unsigned long heads;

static unsigned long roll(void)
{
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state >> 20;
}

static void toss(void)
{
	if (roll() & 1)
		heads++;
}

static void once(void)
{
	toss();
}

static void twice(void)
{
	toss();
	toss();
}

int main(void)
{
	for (int i = 0; i < 100000; i++) {
		once();
		twice();
	}
	return 0;
}
