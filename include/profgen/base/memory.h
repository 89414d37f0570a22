/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What happens when memory runs out. We run inside perf, so an allocation cannot end the process.
 *
 * A failure is recorded here, for all threads, and every later allocation fails too: a container
 * then holds just what came before some moment. Nothing more is written or published, and
 * message_error() reports this in the place of whatever error the run ends with.
 *
 * So no other code keeps a flag, or tells this failure from others, and a function that can fail in
 * no other way returns nothing. Code goes on with what it has. Where that would be unsafe, it tests
 * the pointer or asks memory_ran_out(), and stops with its ordinary failure value.
 */
#ifndef PROFGEN_MEMORY_H
#define PROFGEN_MEMORY_H

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>

#include <profgen/base/compiler.h>

extern atomic_bool memory_failed; /* private */

static inline bool memory_ran_out(void)
{
	return unlikely(atomic_load_explicit(&memory_failed, memory_order_relaxed));
}

/* Records a failure, and returns NULL. */
void *memory_fail(void);

/* The value of a library's @call, which is zero or NULL if it fails. Records ENOMEM. */
#define memory_watch(call)                        \
	({                                        \
		errno = 0;                        \
		__auto_type watched_ = (call);    \
		if (!watched_ && errno == ENOMEM) \
			memory_fail();            \
		watched_;                         \
	})

/* As in the C library. */
void *memory_malloc(size_t size);
void *memory_calloc(size_t count, size_t size);
void *memory_reallocarray(void *block, size_t count, size_t size);
char *memory_strdup(const char *text);
char *memory_strndup(const char *text, size_t length);
__printf(1, 0) char *memory_vasprintf(const char *format, va_list arguments);

/* For a block that will be filled and never resized: saves page faults and misses of the TLB. */
void memory_prefer_huge_pages(void *block, size_t size);

#endif
