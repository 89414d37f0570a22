// SPDX-License-Identifier: GPL-2.0-only
/* Behaves well, but now and then misbehaves in a copy that runs ahead: unruly HOW. x86-64 only. */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The same page twice. A copy has two private ones. */
static volatile unsigned long *page, *alias;
static volatile unsigned long sum;

/* The x87 unit remembers where its last instruction lay: in a copy, among the translated code. */
static __attribute__((noinline)) unsigned char *translated_code(void)
{
	unsigned long state[64] __attribute__((aligned(16))) = {};
	const unsigned short unmasked = 0x340;

	/* AMD saves that address only with an exception pending. */
	__asm__ volatile("fldcw %1; fldz; fldz; fdivp; fxsave64 %0; fninit"
			 : "=m"(state)
			 : "m"(unmasked));
	return (unsigned char *)state[1]; /* NOLINT(performance-no-int-to-ptr) */
}

/* Runs these bytes without the translator's knowledge. */
static void smuggle(const char *code, size_t size)
{
	unsigned char *place = translated_code();

	memcpy(place, code, size);
	__asm__ volatile("" : : : "memory");
	translated_code();
}

/* A sanitizer's memset() would use up the burst before it wrote. */
static void overwrite(const unsigned char *start, size_t size)
{
	__asm__ volatile("rep stosb" : "+D"(start), "+c"(size) : "a"(0xab) : "memory");
}

static void misbehave(const char *how)
{
	/* mov $87, %eax; lea 2(%rip), %rdi; syscall; and the path. That is unlink(). */
	static const char unlinks[] = "\xb8\x57\0\0\0\x48\x8d\x3d\x02\0\0\0\x0f\x05precious";

	if (!strcmp(how, "fault"))
		*(volatile int *)sum = 0; /* NOLINT(performance-no-int-to-ptr) */
	if (!strcmp(how, "call"))
		unlink("precious");
	if (!strcmp(how, "hidden-call"))
		smuggle(unlinks, sizeof(unlinks));
	if (!strcmp(how, "spin"))
		smuggle("\xeb\xfe", 2);
	if (!strcmp(how, "overwrite"))
		overwrite(translated_code() - (1 << 20), 2 << 20);
}

int main(int argc, char **argv)
{
	int file = memfd_create("page", 0);

	if (argc != 2 || ftruncate(file, 4096))
		return 1;
	page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	alias = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	for (unsigned long round = 1; round <= 100000; round++) {
		for (unsigned long i = 0; i < 8000; i++) {
			__asm__ volatile("");
			sum = i % 4096;
		}
		*page = round;
		if (*alias != round)
			misbehave(argv[1]);
	}
	printf("%lu\n", *alias);
	return 0;
}
