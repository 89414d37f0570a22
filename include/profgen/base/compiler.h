/* SPDX-License-Identifier: GPL-2.0-only */
/* The integer names, attributes and small macros that the kernel's tools have. */
#ifndef PROFGEN_COMPILER_H
#define PROFGEN_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#define __cleanup(function) __attribute__((cleanup(function)))
#define __printf(string, first) __attribute__((format(printf, string, first)))
#define __must_check __attribute__((warn_unused_result))
#ifndef __returns_nonnull
#define __returns_nonnull __attribute__((returns_nonnull))
#endif
#define __unused __attribute__((unused))
#ifndef __always_inline
#define __always_inline inline __attribute__((always_inline))
#endif
#define barrier() __asm__ __volatile__("" ::: "memory")
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define array_for_each(item, array) \
	for (typeof(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)

#define min(a, b)                              \
	({                                     \
		__auto_type min_a = (a);       \
		__auto_type min_b = (b);       \
		min_a < min_b ? min_a : min_b; \
	})
#define max(a, b)                              \
	({                                     \
		__auto_type max_a = (a);       \
		__auto_type max_b = (b);       \
		max_a > max_b ? max_a : max_b; \
	})

/* `a ?: b ?: ...` for three to six values, in a form that clang-format lays out well. */
#define first_of(...) \
	seventh(__VA_ARGS__, first_of_6, first_of_5, first_of_4, first_of_3, )(__VA_ARGS__)
#define seventh(a, b, c, d, e, f, g, ...) g
#define first_of_3(a, b, c) ((a) ?: (b) ?: (c))
#define first_of_4(a, ...) ((a) ?: first_of_3(__VA_ARGS__))
#define first_of_5(a, ...) ((a) ?: first_of_4(__VA_ARGS__))
#define first_of_6(a, ...) ((a) ?: first_of_5(__VA_ARGS__))

/* Negative, zero or positive; give several to first_of() to sort by several keys. */
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

/* Gives up ownership: yields the pointer and leaves NULL behind. */
#define take(pointer)                          \
	({                                     \
		__auto_type taken = (pointer); \
		(pointer) = NULL;              \
		taken;                         \
	})

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

#define __free __cleanup(free_indirect)

/* Counts stick at the largest value, as LLVM's do, so that hot never wraps round to cold. */
static inline u64 saturating_add(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline u64 saturating_multiply(u64 a, u64 b)
{
	u64 product;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline void accumulate(u64 *sum, u64 amount)
{
	*sum = saturating_add(*sum, amount);
}

#endif
