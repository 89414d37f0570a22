// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/source/clone_set.h>
#include <profgen/source/namesakes.h>

#define LISTED 3

/* The copies of one function agree on all but the weight. */
struct function_copy {
	const char *name, *file;
	const char *record_file; /* the part of the file that the compiler can tell it by */
	u64 place;		 /* its line, or without debug info its address */
	u64 weight;
};

struct shared_record {
	const struct function_copy *first, *end;
	u64 weight;
};

typedef VECTOR(struct function_copy) copy_vector;

static int record_order(const struct function_copy *a, const struct function_copy *b)
{
	return strcmp(a->name, b->name) ?: strcmp(a->record_file, b->record_file);
}

static int copy_order(const void *left, const void *right)
{
	const struct function_copy *a = left, *b = right;

	return first_of(record_order(a, b), strcmp(a->file, b->file), compare(a->place, b->place));
}

static int hottest_first(const void *left, const void *right)
{
	const struct shared_record *a = left, *b = right;

	return compare(b->weight, a->weight) ?: compare(a->first, b->first);
}

static void add_copy(const struct correlation *correlation, const struct function_range *range,
		     u64 weight, copy_vector *copies)
{
	const struct source_policy *policy = correlation->policy;
	struct debug_info *info = correlation->info;
	struct function_copy copy = { function_of(correlation->index, range)->key.name, "", "",
				      range->start, weight };

	if (function_index_describes(correlation_dwarf(correlation), range->start)) {
		range = function_index_find(&info->index, range->start);
		copy.file = debug_info_declared_in(info, range);
		copy.place = die_number(range->die, DW_AT_decl_line);
	} else if (policy || !range->is_entry) {
		return;
	}
	if (policy && policy->adds_clones)
		copy.name = clone_record_name(info, policy, range);
	if (policy && policy->knows_files)
		copy.record_file = path_name(copy.file);
	if (copy.place)
		vector_push(copies, copy);
}

/* Returns the weight of all the code. A weight is the number of bytes that ran. */
static u64 find_copies(const struct correlation *correlation, const struct raw_profile *raw,
		       copy_vector *copies)
{
	const struct function_index *index = correlation->index;
	u64 *weights __free = memory_calloc(index->ranges.count + 1, sizeof(*weights)), all = 0;

	table_for_each(run, &raw->ranges) {
		const struct function_range *range = function_index_find(index, run->key.from);
		u64 weight = saturating_multiply(run->count, run->key.to - run->key.from + 1);

		accumulate(&all, weight);
		if (range && function_of(index, range)->extents.count > 1)
			accumulate(&weights[function_index_slot(index, range)], weight);
	}
	for (size_t i = 0; i < index->ranges.count; i++)
		if (weights[i])
			add_copy(correlation, &index->ranges.items[i], weights[i], copies);
	vector_sort(copies, copy_order);
	return all;
}

static void describe(const struct shared_record *record, u64 all, struct buffer *out)
{
	size_t files = 0;

	buffer_printf(out, "%s (%.1f%%", record->first->name, percent(record->weight, all));
	for (const struct function_copy *copy = record->first; copy < record->end; copy++) {
		if (!*copy->file || (copy != record->first && !copy_order(copy - 1, copy)))
			continue;
		if (files++ == LISTED) {
			buffer_add_string(out, " and more");
			break;
		}
		buffer_printf(out, "%s %s:%" PRIu64, files > 1 ? " and" : ", at", copy->file,
			      copy->place);
	}
	buffer_add_string(out, ")");
}

void namesakes_describe(const struct correlation *correlation, const struct raw_profile *raw,
			struct buffer *out)
{
	VECTOR(struct shared_record) records __vector = {};
	copy_vector copies __vector = {};
	u64 all = find_copies(correlation, raw, &copies);

	for (size_t i = 0; i < copies.count;) {
		struct shared_record record = { .first = &copies.items[i] };

		for (; i < copies.count && !record_order(record.first, &copies.items[i]); i++)
			accumulate(&record.weight, copies.items[i].weight);
		record.end = copies.items + i;
		if (copy_order(record.first, record.end - 1))
			vector_push(&records, record);
	}
	vector_sort(&records, hottest_first);
	for (size_t i = 0; i < records.count && i < LISTED; i++) {
		buffer_add_string(out, i ? ", " : "");
		describe(&records.items[i], all, out);
	}
	if (records.count > LISTED)
		buffer_printf(out, " and %zu more", records.count - LISTED);
}
