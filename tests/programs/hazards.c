// SPDX-License-Identifier: GPL-2.0-only
/* Does what run-ahead could get wrong: hazards children | brief | reuse LIBRARY */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHILDREN 200

static volatile unsigned long sum, interrupted;

#define LOOP(name)                                             \
	static __attribute__((noinline)) void name(long turns) \
	{                                                      \
		while (turns--)                                \
			sum += __LINE__;                       \
	}

LOOP(brief)
LOOP(lasting)
LOOP(sees_code)
LOOP(sees_zeros)

static void *wait_in_epoll(void *unused)
{
	struct epoll_event event;

	for (int set = epoll_create1(0);;)
		interrupted += epoll_wait(set, &event, 1, -1) < 0 && errno == EINTR;
	return unused;
}

/* Children end while this thread computes and another one waits. */
static void outlive_children(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, wait_in_epoll, NULL);
	usleep(10000);
	for (int i = 0; i < CHILDREN; i++)
		if (!fork())
			_exit(usleep(50000 + i * 1500));
	while (waitpid(-1, NULL, WNOHANG) >= 0)
		lasting(100000);
	lasting(100000000);
	printf("%lu\n", interrupted);
}

/* The same work, in many processes of under 2 ms and then in one. */
static void work_briefly(void)
{
	struct timespec used = {};

	for (int i = 0; i < CHILDREN; i++) {
		if (!fork()) {
			while (!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) &&
			       used.tv_nsec < 1200000)
				brief(20000);
			_exit(0);
		}
		wait(NULL);
	}
	while (!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) && used.tv_nsec < 250000000)
		lasting(20000);
}

/* Data takes the place of a library's code. */
static void reuse_address(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	char *code = dlsym(library, "count_down");

	((void (*)(long))code)(100000000);
	dlclose(library);
	if (mmap(code - (unsigned long)code % getpagesize(), 1, PROT_READ,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return;
	for (int i = 0; i < 20000000; i++)
		(*(volatile char *)code ? sees_code : sees_zeros)(3);
}

int main(int argc, char **argv)
{
	if (argc == 3)
		reuse_address(argv[2]);
	else if (argc == 2 && !strcmp(argv[1], "brief"))
		work_briefly();
	else
		outlive_children();
	return 0;
}
