/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Typed growable arrays. A zeroed vector is empty. Growing moves the items, so keep indices
 * rather than pointers.
 */
#ifndef PROFGEN_VECTOR_H
#define PROFGEN_VECTOR_H

#include <string.h>

#include <profgen/base/memory.h>

#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

void vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vector_reserve(v, wanted)    \
	((wanted) <= (v)->capacity ? \
		 (void)0 :           \
		 vector_grow(&(v)->items, &(v)->capacity, wanted, sizeof(*(v)->items)))

#define vector_push(v, ...)                             \
	({                                              \
		vector_reserve(v, (v)->count + 1);      \
		(v)->items[(v)->count] = (__VA_ARGS__); \
		(void)(v)->count++;                     \
	})

#define vector_insert(v, index, ...)                                     \
	({                                                               \
		vector_reserve(v, (v)->count + 1);                       \
		memmove(&(v)->items[(index) + 1], &(v)->items[index],    \
			((v)->count++ - (index)) * sizeof(*(v)->items)); \
		(void)((v)->items[index] = (__VA_ARGS__));               \
	})

#define vector_last(v) (&(v)->items[(v)->count - 1])

#define vector_for_each(item, v) \
	for (typeof(&*(v)->items) item = (v)->items; item && item < (v)->items + (v)->count; item++)

#define vector_sort(v, order) \
	((v)->count ? qsort((v)->items, (v)->count, sizeof(*(v)->items), order) : (void)0)

/* The index of the first item for which @before, an expression of @item, is false. */
#define vector_bisect(v, item, before)                              \
	({                                                          \
		size_t low_ = 0, high_ = (v)->count;                \
		while (low_ < high_) {                              \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			__auto_type item = &(v)->items[middle_];    \
			if (before)                                 \
				low_ = middle_ + 1;                 \
			else                                        \
				high_ = middle_;                    \
		}                                                   \
		low_;                                               \
	})

/* The same, for any @hint, but faster the closer that is. It steps away from there, doubling. */
#define vector_bisect_near(v, hint, item, before)                  \
	({                                                         \
		size_t low_ = 0, high_ = (v)->count, at_ = (hint); \
		for (size_t step_ = 1; low_ < high_; step_ *= 2) { \
			if (at_ < low_ || at_ >= high_)            \
				at_ = low_ + (high_ - low_) / 2;   \
			__auto_type item = &(v)->items[at_];       \
			if (before) {                              \
				low_ = at_ + 1;                    \
				at_ += step_;                      \
			} else {                                   \
				high_ = at_;                       \
				at_ -= step_;                      \
			}                                          \
		}                                                  \
		low_;                                              \
	})

/* The item before index @after, or NULL. */
#define vector_before(v, after)                          \
	({                                               \
		size_t after_ = (after);                 \
		after_ ? &(v)->items[after_ - 1] : NULL; \
	})

/* The last item for which @before holds, or NULL. */
#define vector_find_last(v, item, before) vector_before(v, vector_bisect(v, item, before))
#define vector_find_last_near(v, hint, item, before) \
	vector_before(v, vector_bisect_near(v, hint, item, before))

/*
 * In a sorted vector, @order is an expression of @item that is negative before the wanted items,
 * zero for them and positive after them. These give the last of them or NULL, and run over them.
 */
#define vector_find(v, item, order)                                          \
	({                                                                   \
		__auto_type last_ = vector_find_last(v, item, (order) <= 0); \
		__auto_type item = last_;                                    \
		item && !(order) ? item : NULL;                              \
	})
#define vector_for_each_match(item, v, order)                                             \
	for (typeof(&*(v)->items) item##_before = vector_find_last(v, item, (order) < 0), \
				  item = item##_before ? item##_before + 1 : (v)->items;  \
	     item && item < (v)->items + (v)->count && !(order); item++)

/* Such an order, for the values in [@start, @end). */
#define compare_to_range(value, start, end) ((value) < (start) ? -1 : (value) >= (end))

/* Keeps, in order, the items for which @keep, an expression of @item, holds. */
#define vector_filter(v, item, keep)                         \
	({                                                   \
		size_t kept_ = 0;                            \
		vector_for_each(item, v)                     \
			if (keep)                            \
				(v)->items[kept_++] = *item; \
		(v)->count = kept_;                          \
	})

static inline void vector_deinit(void *vector)
{
	void *items;

	memcpy(&items, vector, sizeof(items));
	free(items);
	memset(vector, 0, sizeof(VECTOR(void)));
}

#define __vector __cleanup(vector_deinit)

typedef VECTOR(u64) u64_vector;
typedef VECTOR(const char *) string_vector;

/* Orders for vector_sort(): of integers, and of pointers to strings. */
int u64_order(const void *a, const void *b);
int string_order(const void *a, const void *b);

#endif
