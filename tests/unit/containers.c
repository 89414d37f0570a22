// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/address_hints.h>
#include <profgen/base/heap.h>
#include <profgen/base/sort.h>
#include <profgen/base/string_pool.h>

#include "check.h"

struct row {
	struct pair {
		u64 a, b;
	} key;
	u64 value;
};

static void table_keeps_rows_and_indices_as_it_grows(void)
{
	TABLE(struct row) table __table = {};

	for (u64 round = 0; round < 2; round++) {
		for (u64 i = 0; i < 50000; i++) {
			struct pair key = { i << 40, i % 3 };
			struct row *row = table_get(&table, &key);

			CHECK(row == &table.items[i] && row->value == round);
			row->value++;
		}
	}
	CHECK(table.count == 50000);
	CHECK(!table_find(&table, &((struct pair){ 0, 1 })));
}

static void set_is_sorted_and_searchable(void)
{
	static const u64 values[] = { 5, 1, 5, 9, 1, 1, 7 }, expected[] = { 1, 5, 7, 9 };
	u64_vector set __vector = {};

	array_for_each(value, values)
		vector_push(&set, *value);
	u64_vector_make_set(&set);
	CHECK(set.count == 4 && !memcmp(set.items, expected, sizeof(expected)));
	CHECK(vector_bisect(&set, item, *item < 6) == 2);
	CHECK(!vector_find_last(&set, item, *item <= 0));
}

static u64 itself(const void *item)
{
	return *(const u64 *)item;
}

static void any_hint_gives_the_same_answer(u64 count)
{
	struct address_hints hints __cleanup(address_hints_deinit) = {};
	u64_vector squares __vector = {};

	for (u64 i = 0; i < count; i++)
		vector_push(&squares, 5 + i * i);
	address_hints_init(&hints, &squares, itself);
	for (u64 address = 0; address < count * count + 9; address++) {
		size_t expected = vector_bisect(&squares, item, *item < address);

		CHECK(address_hint(&hints, address) <= expected);
		for (size_t hint = 0; hint < count + 3; hint++)
			CHECK(vector_bisect_near(&squares, hint, item, *item < address) ==
			      expected);
	}
	CHECK(count < 2 || address_hint(&hints, *vector_last(&squares)) + 3 >= count);
}

static int pair_order(const void *left, const void *right)
{
	const struct pair *x = left, *y = right;

	return compare(x->a, y->a) ?: compare(x->b, y->b);
}

/* The keys differ only in the bits of @mask. */
static void sorting_by_key_agrees_with_qsort(size_t count, u64 mask)
{
	VECTOR(struct pair) ours __vector = {}, theirs __vector = {};

	for (u64 i = 0; i < count; i++) {
		struct pair pair = { table_hash(&i, sizeof(i)) | ~mask, count - i };

		vector_push(&ours, pair);
		vector_push(&theirs, pair);
	}
	vector_sort_by(&ours, a, pair_order);
	vector_sort(&theirs, pair_order);
	for (size_t i = 0; i < count; i++)
		CHECK(!pair_order(&ours.items[i], &theirs.items[i]));
}

static void pool_gives_one_pointer_for_one_text(void)
{
	struct string_pool pool __cleanup(string_pool_deinit) = {};
	const char *name = string_pool_add(&pool, "a_longer_name");

	CHECK(name == string_pool_add_bytes(&pool, "a_longer_name.cold", strlen(name)));
	CHECK(name != string_pool_add(&pool, "a_longer_nam"));
	CHECK_TEXT(string_pool_add(&pool, ""), "");
}

static bool is_less(const u64 *a, const u64 *b)
{
	return *a < *b;
}

static void heap_gives_the_greatest_first(void)
{
	u64_vector heap __vector = {};

	for (u64 i = 0; i < 101; i++)
		heap_push(&heap, is_less, i * 37 % 101);
	for (u64 i = 101; i--;)
		CHECK(heap_pop(&heap, is_less) == i);
	CHECK(!heap.count);
}

int main(void)
{
	heap_gives_the_greatest_first();
	table_keeps_rows_and_indices_as_it_grows();
	set_is_sorted_and_searchable();
	for (u64 count = 0; count < 40; count++)
		any_hint_gives_the_same_answer(count);
	for (size_t count = 0; count < 10000; count = 3 * count + 1)
		for (u64 mask = 0, i = 0; i < 8; i++, mask = mask << 13 | 0x1003)
			sorting_by_key_agrees_with_qsort(count, mask);
	pool_gives_one_pointer_for_one_text();
	return 0;
}
