// SPDX-License-Identifier: GPL-2.0-only
#include "silent_callers.h"

/* One for each range of the index. */
struct activity {
	u64 entries; /* 0 if it never ran */
	bool is_called;
	u64_vector sites; /* of direct calls and jumps to it */
};

struct caller_search {
	struct code *code;
	const struct function_index *index;
	struct activity *activities;
};

static struct activity *activity_of(const struct caller_search *search,
				    const struct function_range *range)
{
	return &search->activities[function_index_slot(search->index, range)];
}

/* The other function that a branch enters, or NULL. */
static const struct function_range *callee_of(const struct caller_search *search, u64 from, u64 to)
{
	const struct function_range *callee = function_index_find(search->index, to);

	return callee && callee->start == to && (from < to || from >= callee->end) ? callee : NULL;
}

static void read_profile(const struct caller_search *search, const struct raw_profile *raw)
{
	const struct function_range *range;

	table_for_each(run, &raw->ranges) {
		if (!run->count || !(range = function_index_find(search->index, run->key.from)))
			continue;

		struct activity *activity = activity_of(search, range);

		activity->entries =
			max(activity->entries, run->key.from == range->start ? run->count : 1);
	}
	table_for_each(branch, &raw->branches)
		if (branch->count && function_index_find(search->index, branch->key.from) &&
		    (range = callee_of(search, branch->key.from, branch->key.to)))
			activity_of(search, range)->is_called = true;
}

static bool lacks_caller(const struct caller_search *search, const struct function_range *range)
{
	const struct activity *activity = activity_of(search, range);
	const struct symbol *symbol = activity->entries && !activity->is_called ?
					      image_symbol(search->code->image, range->start) :
					      NULL;

	return symbol && symbol->binding == STB_LOCAL && !strstr(symbol->name, ".cold");
}

static void list_sites(const struct caller_search *search, const struct function_range *caller)
{
	const struct function_range *callee;

	code_for_each(insn, search->code, caller->start, caller->end)
		if ((insn->kind == INSN_CALL || instruction_is_direct_jump(insn)) &&
		    (callee = callee_of(search, insn->address, instruction_target(insn))))
			vector_push(&activity_of(search, callee)->sites, insn->address);
}

/* Shares the entries of @callee among its calls. Their functions may now lack a caller in turn. */
static void imply_calls(const struct caller_search *search, const struct function_range *callee,
			struct raw_profile *implied, u64_vector *pending)
{
	struct activity *activity = activity_of(search, callee);

	activity->is_called = true;
	vector_for_each(site, &activity->sites) {
		const struct function_range *caller = function_index_find(search->index, *site);
		u64 count = activity->entries / activity->sites.count ?: 1;

		raw_table_add(&implied->ranges, *site, *site, count);
		raw_table_add(&implied->branches, *site, callee->start, count);
		if (caller && !activity_of(search, caller)->entries) {
			activity_of(search, caller)->entries = count;
			vector_push(pending, function_index_slot(search->index, caller));
		}
	}
}

void silent_callers_find(struct code *code, const struct function_index *index,
			 const struct raw_profile *raw, struct raw_profile *implied)
{
	struct activity *activities __free =
		memory_calloc(index->ranges.count + 1, sizeof(*activities));
	bool *searched __free = memory_calloc(index->units.count + 1, sizeof(*searched));
	const struct caller_search search = { code, index, activities };
	u64_vector pending __vector = {};

	read_profile(&search, raw);
	/* Only its own unit can call a local function. */
	vector_for_each(range, &index->ranges) {
		if (!lacks_caller(&search, range))
			continue;
		vector_push(&pending, function_index_slot(index, range));
		searched[range->unit] = true;
	}
	vector_for_each(range, &index->ranges)
		if (searched[range->unit])
			list_sites(&search, range);
	for (size_t i = 0; i < pending.count; i++)
		if (lacks_caller(&search, &index->ranges.items[pending.items[i]]))
			imply_calls(&search, &index->ranges.items[pending.items[i]], implied,
				    &pending);
	for (size_t i = 0; i < index->ranges.count; i++)
		vector_deinit(&activities[i].sites);
}
