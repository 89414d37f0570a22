// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include <profgen/base/task.h>

/* More would gain little, and their stacks count against ulimit -d. */
#define DEFAULT_THREADS 4

static int spare_threads;

void tasks_limit(unsigned int threads)
{
	cpu_set_t cpus;

	/* That call fails where there are more CPUs than a set holds. */
	if (!threads && !sched_getaffinity(0, sizeof(cpus), &cpus))
		threads = min(CPU_COUNT(&cpus), DEFAULT_THREADS);
	spare_threads = (int)(threads ?: DEFAULT_THREADS) - 1;
}

static int add_spare_threads(int change)
{
	return __atomic_add_fetch(&spare_threads, change, __ATOMIC_RELAXED);
}

static void *run_task(void *argument)
{
	struct task *task = argument;

	if (task->apart) {
		unshare(CLONE_FS);
		sem_post(task->apart);
	}
	task->run(task->argument);
	add_spare_threads(1);
	__atomic_store_n(&task->finished, true, __ATOMIC_RELAXED);
	return NULL;
}

static bool start(struct task *task, task_function *run, void *argument, sem_t *apart)
{
	sigset_t all, before;

	*task = (struct task){ .run = run, .argument = argument, .apart = apart };
	if (add_spare_threads(-1) >= 0) {
		/* Signals must reach the thread that can act on them. */
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		task->started = !pthread_create(&task->thread, NULL, run_task, task);
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	if (!task->started)
		add_spare_threads(1);
	return task->started;
}

/*
 * perf enters a container's mount namespace to read its files, which Linux refuses to a thread that
 * shares its root and working directory. So perf is kept waiting until the task has its own.
 */
bool task_start(struct task *task, task_function *run, void *argument)
{
	sem_t apart;

	sem_init(&apart, 0, 0);
	if (start(task, run, argument, &apart))
		TEMP_FAILURE_RETRY(sem_wait(&apart));
	sem_destroy(&apart);
	return task->started;
}

bool task_is_busy(const struct task *task)
{
	return task->started && !__atomic_load_n(&task->finished, __ATOMIC_RELAXED);
}

void task_wait(struct task *task)
{
	if (task->started)
		pthread_join(task->thread, NULL);
	task->started = false;
}

void task_wait_lending(struct task *task)
{
	if (!task->started)
		return;
	add_spare_threads(1);
	task_wait(task);
	add_spare_threads(-1);
}

struct queue {
	size_t count, next;
	void (*run)(void *argument, size_t index);
	void *argument;
};

static bool run_next(struct queue *queue)
{
	size_t index = __atomic_fetch_add(&queue->next, 1, __ATOMIC_RELAXED);

	if (index < queue->count)
		queue->run(queue->argument, index);
	return index < queue->count;
}

static void work_off(void *argument)
{
	while (run_next(argument))
		continue;
}

static bool needs_help(const struct queue *queue)
{
	return __atomic_load_n(&spare_threads, __ATOMIC_RELAXED) > 0 &&
	       __atomic_load_n(&queue->next, __ATOMIC_RELAXED) + 1 < queue->count;
}

void tasks_for_each(size_t count, void (*run)(void *argument, size_t index), void *argument)
{
	struct queue queue = { count, 0, run, argument };
	struct task helpers[MAX_THREADS];
	size_t tried = 0;

	/* A thread that is busy at first may be spare later. */
	do {
		while (tried < ARRAY_SIZE(helpers) && tried + 1 < count && needs_help(&queue))
			start(&helpers[tried++], work_off, &queue, NULL);
	} while (run_next(&queue));
	while (tried--)
		task_wait(&helpers[tried]);
}
