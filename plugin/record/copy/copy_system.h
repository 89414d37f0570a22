/* SPDX-License-Identifier: GPL-2.0-only */
/* The little that a copy needs of a C library. */
#ifndef PROFGEN_COPY_SYSTEM_H
#define PROFGEN_COPY_SYSTEM_H

#include <elf.h>
#include <sys/syscall.h>

#include "copy_protocol.h"

#define CHANNEL 0

#define __noreturn __attribute__((noreturn))
#define __hidden __attribute__((visibility("hidden")))

/* Where the copy lies. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
extern __hidden const Elf64_Ehdr __ehdr_start;

/* Returns the kernel's result: an errno below 0 for a failure. */
static inline long system_call6(long number, const long arguments[6])
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = arguments[3], r8 __asm__("r8") = arguments[4],
			  r9 __asm__("r9") = arguments[5];

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10),
			   "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long x0 __asm__("x0") = arguments[0], x1 __asm__("x1") = arguments[1],
			 x2 __asm__("x2") = arguments[2], x3 __asm__("x3") = arguments[3],
			 x4 __asm__("x4") = arguments[4], x5 __asm__("x5") = arguments[5],
			 x8 __asm__("x8") = number;

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
			 : "memory");
	return x0;
#endif
}

#define system_call(name, ...) system_call6(SYS_##name, (const long[6]){ __VA_ARGS__ })

/* The tracer sees the channel close, and starts another copy. */
static inline __noreturn void system_exit(void)
{
	for (;;)
		system_call(exit_group, 1);
}

static inline void channel_send(u64 word)
{
	if (system_call(write, CHANNEL, (long)&word, sizeof(word)) != sizeof(word))
		system_exit();
}

static inline u64 channel_receive(void)
{
	u64 word = 0;

	if (system_call(read, CHANNEL, (long)&word, sizeof(word)) != sizeof(word))
		system_exit();
	return word;
}

/* It must leave the vector registers alone, as they are the program's. */
static inline void *bytes_copy(void *to, const void *from, size_t size)
{
	typedef u64 __attribute__((may_alias, aligned(1))) any_word;
	size_t at = 0;

#ifdef __x86_64__
	if (size >= 256) {
		__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
		return to;
	}
#endif
	for (; at + sizeof(u64) <= size; at += sizeof(u64))
		*(any_word *)((u8 *)to + at) = *(const any_word *)((const u8 *)from + at);
	for (; at < size; at++)
		((u8 *)to)[at] = ((const u8 *)from)[at];
	return (u8 *)to + size;
}

/* The program's memory lies at its own addresses. */
static inline void *memory_at(u64 address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
