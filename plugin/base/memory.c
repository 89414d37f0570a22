// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include <profgen/base/memory.h>

#define HUGE_PAGE ((size_t)2 << 20)

#define attempt(allocation) (memory_ran_out() ? NULL : (allocation) ?: memory_fail())

atomic_bool memory_failed;

void *memory_fail(void)
{
	memory_failed = true;
	return NULL;
}

void *memory_malloc(size_t size)
{
	return attempt(size > PTRDIFF_MAX ? NULL : malloc(size));
}

void *memory_calloc(size_t count, size_t size)
{
	return attempt(calloc(count, size));
}

void *memory_reallocarray(void *block, size_t count, size_t size)
{
	return attempt(reallocarray(block, count, size));
}

char *memory_strdup(const char *text)
{
	return attempt(strdup(text));
}

char *memory_strndup(const char *text, size_t length)
{
	return attempt(strndup(text, length));
}

/* The vasprintf() of glibc 2.36 overruns a text of 100 bytes if its last allocation fails. */
char *memory_vasprintf(const char *format, va_list arguments)
{
	int cause = errno; /* for %m */
	va_list again;

	va_copy(again, arguments);

	int length = vsnprintf(NULL, 0, format, arguments);
	char *text = attempt(length < 0 ? NULL : malloc((size_t)length + 1));

	if (text) {
		errno = cause;
		vsnprintf(text, (size_t)length + 1, format, again);
	}
	va_end(again);
	return text;
}

void memory_prefer_huge_pages(void *block, size_t size)
{
	size_t lead = -(uintptr_t)block % HUGE_PAGE;

	if (size >= lead + HUGE_PAGE)
		madvise((char *)block + lead, (size - lead) & -HUGE_PAGE, MADV_HUGEPAGE);
}
