// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads that take turns at one lock, while the first waits for them. It prints the sum of the
 * threads' elapsed times, in nanoseconds. Its arguments are the turns, and the work in each.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define THREADS 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long balance;
static long turns, steps;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static __attribute__((noinline)) void count_coins(void)
{
	for (long i = 0; i < steps; i++)
		balance++;
}

static __attribute__((noinline)) void deposit(void)
{
	pthread_mutex_lock(&lock);
	count_coins();
	pthread_mutex_unlock(&lock);
	balance++;
}

static void *serve(void *elapsed)
{
	long start = now();

	for (long i = 0; i < turns; i++)
		deposit();
	*(long *)elapsed = now() - start;
	return NULL;
}

int main(int argc, char **argv)
{
	long start = now(), elapsed[THREADS], sum = 0;
	pthread_t threads[THREADS];

	if (argc != 3)
		return 2;
	turns = strtol(argv[1], NULL, 10);
	steps = strtol(argv[2], NULL, 10);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, serve, &elapsed[i]);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		sum += elapsed[i];
	}
	printf("%ld\n", sum + now() - start);
	return 0;
}
