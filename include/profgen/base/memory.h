/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lack of memory ends the process, in memory_fail(), from any thread. So no allocation returns
 * NULL, and no caller tests one. A reader of untrusted input must bound a size before it allocates.
 *
 * No cleanup attribute or exit handler runs on that way out. Whoever makes something that would
 * outlast the process, such as a temporary file or a child, adds a hook that takes it back.
 */
#ifndef PROFGEN_MEMORY_H
#define PROFGEN_MEMORY_H

#include <errno.h>
#include <stdarg.h>
#include <sys/queue.h>
#include <sys/types.h>

#include <profgen/base/compiler.h>

/* As in the C library. */
__returns_nonnull void *memory_malloc(size_t size);
__returns_nonnull void *memory_calloc(size_t count, size_t size);
__returns_nonnull void *memory_reallocarray(void *block, size_t count, size_t size);
__returns_nonnull char *memory_strdup(const char *text);
__returns_nonnull char *memory_strndup(const char *text, size_t length);
__returns_nonnull __printf(1, 0) char *memory_vasprintf(const char *format, va_list arguments);

/* For a block that will be filled and never resized: saves page faults and misses of the TLB. */
void memory_prefer_huge_pages(void *block, size_t size);

/* Runs the hooks, the newest first, says "out of memory", and exits with memory_fail_status(). */
__attribute__((noreturn, cold)) void memory_fail(void);

/* The value of a library's @call, which is zero or NULL only if memory ran out. */
#define memory_require(call)                    \
	({                                      \
		__auto_type required_ = (call); \
		if (!required_)                 \
			memory_fail();          \
		required_;                      \
	})

/* The same for a @call that has other reasons to fail too, which the caller handles. */
#define memory_watch(call)                        \
	({                                        \
		errno = 0;                        \
		__auto_type watched_ = (call);    \
		if (!watched_ && errno == ENOMEM) \
			memory_fail();            \
		watched_;                         \
	})

/* In some places libdw asks no handler, and calls error() to exit. This leads those here too. */
void memory_catch_libdw(void);

/* From now on a failure costs no output, so it is only noted, and the status is 0 instead of 1. */
void memory_forgive_failure(void);
int memory_fail_status(void);

/* A zeroed hook is inactive. An active one must not move. A forked child runs only its own. */
struct memory_hook {
	void (*run)(void *owner); /* on the thread that failed; it must not allocate */
	void *owner;
	pid_t process;
	LIST_ENTRY(memory_hook) link;
};

void memory_hook_add(struct memory_hook *hook, void (*run)(void *owner), void *owner);
void memory_hook_drop(struct memory_hook *hook);

/* Adds a hook that removes the file or empty folder at @path, which must outlive it. */
void memory_hook_add_path(struct memory_hook *hook, const char *path);

/*
 * Between these, another thread's failure waits. They enclose steps that must not be parted, such
 * as making a file and adding its hook. They nest, and keep errno.
 */
void memory_hold_failure(void);
void memory_release_failure(void);

#endif
