// SPDX-License-Identifier: GPL-2.0-only
/* Two threads that spend time in the program, libc, the vdso and the kernel. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned int sink;

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) void descend(int depth)
{
	for (int i = 0; i < 3000; i++)
		sink += i;
	if (depth)
		descend(depth - 1);
	sink++;
}

__attribute__((noinline)) void *work(void *name)
{
	static char zeros[1 << 20];
	int zero = open("/dev/zero", O_RDONLY);

	pthread_setname_np(pthread_self(), name);
	while (clock() < CLOCKS_PER_SEC / 4 && read(zero, zeros, sizeof(zeros)) > 0) {
		descend(5);
		for (int i = 0; i < 10000; i++)
			sink += time(NULL);
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, "second"))
		return 1;
	work("first");
	return pthread_join(thread, NULL);
}
