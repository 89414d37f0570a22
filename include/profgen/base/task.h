/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Work for another thread, if there is one to spare. No result may depend on whether there is. A
 * zeroed task is idle, and only the thread that started one may ask about it.
 */
#ifndef PROFGEN_TASK_H
#define PROFGEN_TASK_H

#include <pthread.h>
#include <semaphore.h>

#include <profgen/base/compiler.h>

#define MAX_THREADS 64

typedef void task_function(void *argument);

struct task {
	task_function *run;
	void *argument;
	pthread_t thread;
	sem_t *apart; /* only until it has started */
	bool started, finished;
};

/* For the whole process, the caller's thread included. 0 chooses by the CPUs that we may use. */
void tasks_limit(unsigned int threads);

/* @task must be idle. False, with nothing done, if no thread can be had. */
bool task_start(struct task *task, task_function *run, void *argument);

/* Whether task_wait() would have to wait. */
bool task_is_busy(const struct task *task);

/* Leaves @task idle, and all that it wrote visible. */
void task_wait(struct task *task);

/* The same, and meanwhile another thread may run in the place of this one. */
void task_wait_lending(struct task *task);

/* Calls @run for each index below @count, in any order, on this thread and on any spare ones. */
void tasks_for_each(size_t count, void (*run)(void *argument, size_t index), void *argument);

#endif
