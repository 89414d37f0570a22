// SPDX-License-Identifier: GPL-2.0-only
/*
 * A threaded server that notices any disturbance. Its workers block all signals and wait in epoll.
 * For each number on its standard input, it serves so many requests, and prints the microseconds
 * that they took and the disturbances so far.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 4
#define WORDS 512
#ifndef SORTS
#define SORTS 1
#endif

struct worker {
	int ends[2];
	unsigned long *served; /* in shared memory, where a copy's store would show */
};

static atomic_ulong failed_calls, signals, wrong_bytes;

static int ascending(const void *a, const void *b)
{
	return (*(const unsigned int *)a > *(const unsigned int *)b) -
	       (*(const unsigned int *)a < *(const unsigned int *)b);
}

static __attribute__((noinline)) void answer(unsigned int *words, unsigned long *served)
{
	for (int i = 0; i < SORTS; i++)
		qsort(words, WORDS, sizeof(*words), ascending);
	for (int i = 0; i < WORDS; i++)
		*(volatile unsigned long *)served += words[i] > 0;
}

static void *serve(void *owner)
{
	struct worker *worker = owner;
	struct epoll_event event = { .events = EPOLLIN };
	unsigned int words[WORDS];
	int waiter = epoll_create1(0);
	sigset_t pending;

	epoll_ctl(waiter, EPOLL_CTL_ADD, worker->ends[1], &event);
	for (;;) {
		if (epoll_wait(waiter, &event, 1, -1) != 1) {
			failed_calls++;
			continue;
		}
		failed_calls += read(worker->ends[1], words, sizeof(words)) != sizeof(words);
		answer(words, worker->served);
		sigpending(&pending);
		for (int number = 1; number < NSIG; number++)
			signals += sigismember(&pending, number) == 1;
		failed_calls += write(worker->ends[1], words, sizeof(words)) != sizeof(words);
	}
	return NULL;
}

static void ask(const struct worker *worker, unsigned int seed)
{
	unsigned int words[WORDS];

	for (unsigned int i = 0; i < WORDS; i++)
		words[i] = (i * 197 + seed) % WORDS + 1;
	failed_calls += write(worker->ends[0], words, sizeof(words)) != sizeof(words);
}

static void check_answer(const struct worker *worker, unsigned long rounds)
{
	unsigned int words[WORDS];

	failed_calls += read(worker->ends[0], words, sizeof(words)) != sizeof(words);
	for (unsigned int i = 0; i < WORDS; i++)
		wrong_bytes += words[i] != i + 1;
	wrong_bytes += *worker->served != rounds * WORDS;
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(void)
{
	unsigned long *served = mmap(NULL, WORKERS << 12, PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct worker workers[WORKERS];
	unsigned long rounds = 0;
	pthread_t thread;
	char line[32];
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (size_t i = 0; i < WORKERS; i++) {
		workers[i].served = served + 512 * i;
		socketpair(AF_UNIX, SOCK_STREAM, 0, workers[i].ends);
		pthread_create(&thread, NULL, serve, &workers[i]);
	}
	while (fgets(line, sizeof(line), stdin)) {
		long start = microseconds();

		for (long left = strtol(line, NULL, 10); left > 0; left -= WORKERS) {
			rounds++;
			for (int i = 0; i < WORKERS; i++)
				ask(&workers[i], rounds);
			for (int i = 0; i < WORKERS; i++)
				check_answer(&workers[i], rounds);
		}
		printf("%ld failed_calls=%lu signals=%lu wrong_bytes=%lu\n", microseconds() - start,
		       failed_calls, signals, wrong_bytes);
		if (fflush(stdout))
			return 1;
	}
	return 0;
}
