// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/sort.h>

#define DIGIT_BITS 11
#define DIGIT_MASK ((1ULL << DIGIT_BITS) - 1)
/* Fewer items than this do not repay the counting of digits. */
#define LEAST_FOR_RADIX 256

static u64 key_at(const char *items, size_t index, struct sort_order order)
{
	const void *key = items + index * order.item_size + order.key_offset;

	return order.key_size == sizeof(u32) ? *(const u32 *)key : *(const u64 *)key;
}

/* Items with equal digits keep their order. */
static void sort_digit(char *to, const char *from, size_t count, int shift, struct sort_order order)
{
	size_t next[DIGIT_MASK + 2] = {};

	for (size_t i = 0; i < count; i++)
		next[(key_at(from, i, order) >> shift & DIGIT_MASK) + 1]++;
	for (size_t digit = 1; digit <= DIGIT_MASK; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		memcpy(to + next[key_at(from, i, order) >> shift & DIGIT_MASK]++ * order.item_size,
		       from + i * order.item_size, order.item_size);
}

/* Looks only at the bits in which keys differ. */
static void sort_keys(char *items, size_t count, struct sort_order order)
{
	char *spare __free = memory_reallocarray(NULL, count, order.item_size);
	char *from = items;
	bool is_sorted = true;
	u64 bits = 0;

	for (size_t i = 1; i < count; i++) {
		bits |= key_at(items, i, order) ^ key_at(items, 0, order);
		is_sorted &= key_at(items, i - 1, order) <= key_at(items, i, order);
	}
	while (bits && !is_sorted) {
		int shift = __builtin_ctzll(bits);
		char *to = from == items ? spare : items;

		sort_digit(to, from, count, shift, order);
		bits &= ~(DIGIT_MASK << shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * order.item_size);
}

void sort_by_key(void *items, size_t count, const struct sort_order *order)
{
	bool by_key = count >= LEAST_FOR_RADIX;

	if (by_key)
		sort_keys(items, count, *order);
	for (size_t first = 0, end = by_key ? 0 : count; first < count; first = end) {
		while (end < count && key_at(items, end, *order) == key_at(items, first, *order))
			end++;
		if (end - first > 1)
			qsort((char *)items + first * order->item_size, end - first,
			      order->item_size, order->compare);
	}
}

void u64_vector_make_set(u64_vector *vector)
{
	sort_by_key(vector->items, vector->count,
		    &(struct sort_order){ sizeof(u64), 0, sizeof(u64), u64_order });
	vector_filter(vector, item, item == vector->items || *item != item[-1]);
}
