// SPDX-License-Identifier: GPL-2.0-only
/* Switches whose tables need entries of each width, and data in the middle of a function. */
#include <stdio.h>

#define CASE(number, work)            \
	case number:                  \
		work;                 \
		sink[number] += code; \
		break
#define FOUR(first, work)      \
	CASE(first, work);     \
	CASE(first + 1, work); \
	CASE(first + 2, work); \
	CASE(first + 3, work)
#define CASES(work)    \
	FOUR(0, work); \
	FOUR(4, work); \
	FOUR(8, work); \
	FOUR(12, work)
#define TEN(text) text text text text text text text text text text

volatile unsigned int sink[16];

__attribute__((noinline)) void narrow(unsigned int code)
{
	switch (code) {
		CASES();
	}
}

/* Compilers measure inline assembly by its lines. */
__attribute__((noinline)) void wide(unsigned int code)
{
	switch (code) {
		CASES(asm volatile(TEN(TEN("nop\n"))));
	}
}

__attribute__((noinline)) void masked(unsigned int code)
{
	switch (code & 15) {
		CASES();
	}
}

/* The data reads as a jump. */
__attribute__((noinline)) void pooled(void)
{
	asm volatile("b 1f; .word 0x14000000; 1:" : : : "memory");
	sink[0]++;
}

int main(void)
{
	for (unsigned int i = 0; i < 900; i++) {
		narrow(i % 17);
		wide(i % 17);
		masked(i);
		pooled();
	}
	printf("%u\n", sink[3]);
	return 0;
}
