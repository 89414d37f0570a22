// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include <profgen/base/path.h>
#include <profgen/source/compiler_choice.h>

#define MAX_VERSION 100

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

struct error *compiler_choose(const struct raw_profile *raw, struct binary *binary,
			      unsigned int *gcc_version)
{
	u64 votes[MAX_VERSION] = {};
	struct debug_info *info;
	struct error *err = binary_debug_info(binary, &info);

	if (err)
		return err;
	table_for_each(range, &raw->ranges) {
		const struct function_range *home =
			function_index_find(&info->index, range->key.from);

		if (home)
			accumulate(&votes[gcc_version_of(
					   info->index.units.items[home->unit].producer)],
				   range->count);
	}
	*gcc_version = 0;
	for (unsigned int version = 1; version < MAX_VERSION; version++)
		if (votes[version] > votes[*gcc_version])
			*gcc_version = version;
	return NULL;
}
