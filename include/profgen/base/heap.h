/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps a vector as a binary heap. @is_less takes pointers to two items, and the greatest item
 * leaves first. Equal items leave in llvm-profgen's order, which the pre-inliner needs.
 */
#ifndef PROFGEN_HEAP_H
#define PROFGEN_HEAP_H

#include <profgen/base/vector.h>

/* Puts the last item into the hole at index @at, or as far above it as it belongs. */
#define heap_rise(v, at, is_less)                                                \
	({                                                                       \
		__auto_type rising_ = *vector_last(v);                           \
		size_t hole_ = (at);                                             \
		for (; hole_ && is_less(&(v)->items[(hole_ - 1) / 2], &rising_); \
		     hole_ = (hole_ - 1) / 2)                                    \
			(v)->items[hole_] = (v)->items[(hole_ - 1) / 2];         \
		(void)((v)->items[hole_] = rising_);                             \
	})

#define heap_push(v, is_less, ...) \
	(vector_push(v, __VA_ARGS__), heap_rise(v, (v)->count - 1, is_less))

/*
 * Removes the greatest item and yields it. @v must not be empty. The hole sinks to a leaf before it
 * is filled, which gives equal items their order.
 */
#define heap_pop(v, is_less)                                                              \
	({                                                                                \
		__auto_type top_ = (v)->items[0];                                         \
		size_t left_ = (v)->count - 1, at_ = 0;                                   \
		for (size_t child_; (child_ = 2 * at_ + 1) < left_; at_ = child_) {       \
			child_ += child_ + 1 < left_ &&                                   \
				  !is_less(&(v)->items[child_ + 1], &(v)->items[child_]); \
			(v)->items[at_] = (v)->items[child_];                             \
		}                                                                         \
		heap_rise(v, at_, is_less);                                               \
		(v)->count = left_;                                                       \
		top_;                                                                     \
	})

#endif
