// SPDX-License-Identifier: GPL-2.0-only
/* Once stripped, the hot static function has no symbol, and follows one that never runs. */
static void hot(void);
volatile int sink;

void never(void)
{
	sink = 1;
	hot();
}

__attribute__((noinline)) static void hot(void)
{
	sink++;
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		hot();
	return 0;
}
