// SPDX-License-Identifier: GPL-2.0-only
/* Its first thread ends, and a second works on for a minute. */
#include <pthread.h>
#include <unistd.h>

static volatile unsigned int sink;

static __attribute__((noinline)) void churn(void)
{
	for (unsigned int i = 0; i < 1000000; i++)
		sink += i;
}

static void *worker(void *unused)
{
	for (;;)
		churn();
	return unused;
}

int main(void)
{
	pthread_t thread;

	alarm(60);
	pthread_create(&thread, NULL, worker, NULL);
	pthread_exit(NULL);
}
