// SPDX-License-Identifier: GPL-2.0-only
#include <error.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <profgen/base/memory.h>

#define HUGE_PAGE ((size_t)2 << 20)

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static LIST_HEAD(, memory_hook) hooks;
static bool forgiven;

void *memory_malloc(size_t size)
{
	return memory_require(size > PTRDIFF_MAX ? NULL : malloc(size));
}

void *memory_calloc(size_t count, size_t size)
{
	return memory_require(calloc(count, size));
}

void *memory_reallocarray(void *block, size_t count, size_t size)
{
	return memory_require(reallocarray(block, count, size));
}

char *memory_strdup(const char *text)
{
	return memory_require(strdup(text));
}

char *memory_strndup(const char *text, size_t length)
{
	return memory_require(strndup(text, length));
}

/* The vasprintf() of glibc 2.36 overruns a text of 100 bytes if its last allocation fails. */
char *memory_vasprintf(const char *format, va_list arguments)
{
	int cause = errno; /* for %m */
	va_list again;

	va_copy(again, arguments);

	int length = vsnprintf(NULL, 0, format, arguments);

	if (length < 0)
		memory_fail(); /* or the text passes 2 GiB */

	char *text = memory_malloc((size_t)length + 1);

	errno = cause;
	vsnprintf(text, (size_t)length + 1, format, again);
	va_end(again);
	return text;
}

void memory_prefer_huge_pages(void *block, size_t size)
{
	size_t lead = -(uintptr_t)block % HUGE_PAGE;

	if (size >= lead + HUGE_PAGE)
		madvise((char *)block + lead, (size - lead) & -HUGE_PAGE, MADV_HUGEPAGE);
}

void memory_fail(void)
{
	/* For good, so that of several threads that fail only the first goes on. */
	memory_hold_failure();
	for (struct memory_hook *hook; (hook = LIST_FIRST(&hooks));) {
		struct memory_hook due = *hook;

		memory_hook_drop(hook);
		if (due.process == getpid())
			due.run(due.owner);
	}

	const char *text =
		forgiven ? "perf-profgen: out of memory\n" : "perf-profgen: error: out of memory\n";

	/* Not stdio, whose lock a waiting thread may hold. */
	TEMP_FAILURE_RETRY(write(STDERR_FILENO, text, strlen(text)));
	/* Not exit(), whose handlers would free what another thread is using. */
	_exit(memory_fail_status());
}

void memory_catch_libdw(void)
{
	error_print_progname = memory_fail;
}

void memory_forgive_failure(void)
{
	memory_hold_failure();
	forgiven = true;
	memory_release_failure();
}

int memory_fail_status(void)
{
	return forgiven ? EXIT_SUCCESS : EXIT_FAILURE;
}

void memory_hook_add(struct memory_hook *hook, void (*run)(void *owner), void *owner)
{
	memory_hold_failure();
	*hook = (struct memory_hook){ .run = run, .owner = owner, .process = getpid() };
	LIST_INSERT_HEAD(&hooks, hook, link);
	memory_release_failure();
}

void memory_hook_drop(struct memory_hook *hook)
{
	memory_hold_failure();
	if (hook->process)
		LIST_REMOVE(hook, link);
	hook->process = 0;
	memory_release_failure();
}

static void remove_path(void *path)
{
	remove(path);
}

void memory_hook_add_path(struct memory_hook *hook, const char *path)
{
	memory_hook_add(hook, remove_path, (char *)path);
}

void memory_hold_failure(void)
{
	pthread_mutex_lock(&lock);
}

void memory_release_failure(void)
{
	pthread_mutex_unlock(&lock);
}
