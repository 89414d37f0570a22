// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include <profgen/base/path.h>
#include <profgen/source/compiler_choice.h>
#include <profgen/source/source_policy.h>

#define MAX_VERSION 100
#define RUSTC MAX_VERSION

/* GCC calls itself "GNU LANGUAGE VERSION OPTIONS"; the assembler does too. */
static unsigned int gcc_version_of(const char *producer)
{
	if (!producer || !has_prefix(producer, "GNU ") || has_prefix(producer, "GNU AS "))
		return 0;
	for (const char *at = producer; (at = strchr(at, ' ')); at++)
		if (isdigit((unsigned char)at[1]))
			return min(strtoul(at + 1, NULL, 10), MAX_VERSION - 1UL);
	return 0;
}

/* Slot 0 is for other compilers, and each GCC has the slot of its version. */
static unsigned int slot_of(const struct unit *unit)
{
	return unit_is_rust(unit) ? RUSTC : gcc_version_of(unit->producer);
}

static void vote(const struct raw_profile *raw, const struct function_index *index, u64 *votes)
{
	table_for_each(range, &raw->ranges) {
		const struct function_range *home = function_index_find(index, range->key.from);

		if (home)
			accumulate(&votes[slot_of(&index->units.items[home->unit])], range->count);
	}
}

struct error *compiler_choose(const struct raw_profile *raw, struct binary *binary,
			      unsigned int *gcc_version)
{
	u64 votes[RUSTC + 1] = {};
	struct debug_info *info;
	struct error *err = binary_debug_info(binary, &info);

	if (err)
		return err;
	vote(raw, &info->index, votes);
	accumulate(&votes[0], votes[RUSTC]);
	*gcc_version = 0;
	for (unsigned int version = 1; version < MAX_VERSION; version++)
		if (votes[version] > votes[*gcc_version])
			*gcc_version = version;
	return NULL;
}

bool compiler_is_rustc(const struct raw_profile *raw, struct binary *binary)
{
	u64 votes[RUSTC + 1] = {};
	const struct debug_info *info = binary_debug_info_if_any(binary);

	if (info)
		vote(raw, &info->index, votes);
	return votes[RUSTC] > votes[0];
}

bool compiler_had_no_profile(const struct function_index *index)
{
	bool has_options = false;

	vector_for_each(unit, &index->units) {
		const char *producer = unit->producer ?: "", *options = strstr(producer, " -");

		if (options ? strstr(options, " -fauto-profile") ||
				      strstr(options, " -fprofile-sample-use") :
			      gcc_version_of(producer) || strstr(producer, "clang"))
			return false;
		has_options |= !!options;
	}
	return has_options;
}

bool compiler_may_be_gcc(const struct function_index *index)
{
	vector_for_each(unit, &index->units) {
		unsigned int version = gcc_version_of(unit->producer);

		if (version >= OLDEST_GCC && version <= NEWEST_GCC)
			return true;
	}
	return false;
}
