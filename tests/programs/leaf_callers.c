// SPDX-License-Identifier: GPL-2.0-only
/* On AArch64, leaf() and ask() have no frame. busy() has one, and a stale link register. */
#include <sys/syscall.h>

static volatile unsigned int sink;

__attribute__((noinline)) void leaf(int turns)
{
	while (turns--)
		sink++;
}

__attribute__((noinline)) void ask(void)
{
#ifdef __aarch64__
	register long number __asm__("x8") = SYS_getppid;

	__asm__ volatile("svc 0" : : "r"(number) : "x0", "memory");
#endif
}

__attribute__((noinline)) void left(void)
{
	leaf(1000);
	sink++;
}

__attribute__((noinline)) void right(void)
{
	leaf(2000);
	sink--;
}

__attribute__((noinline)) void busy(void)
{
	for (int i = 0; i < 5; i++)
		ask();
	for (int i = 0; i < 1000; i++)
		sink++;
}

int main(void)
{
	for (int i = 0; i < 3000; i++) {
		left();
		right();
		busy();
	}
	return 0;
}
