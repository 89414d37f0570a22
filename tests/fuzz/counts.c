// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parts: a byte that chooses a profile, and the inflated tables of one or two counts files. They
 * are added in both orders, written and read back, and their sum is made into the profile.
 */
#include <profgen/counts/counts_order.h>
#include <profgen/counts/counts_sum.h>

#include "../../plugin/counts/counts_tables.h"
#include "program.h"

#define __counts __cleanup(counts_deinit)

static const char *const profiles[] = {
	"--format=text",
	"--format=extbinary --use-dwarf-correlation",
	"--format=text --ignore-stack-samples",
	"--format=text --leading-ip-only --use-dwarf-correlation",
	"--format=gcc --gcc-version=15",
	"--format=bolt",
	"--format=report --children",
	"--format=report --group-by=instruction",
	"--format=folded",
	"--format=flamegraph",
	"--format=stacks",
	"--format=callgrind",
	"--format=cachegrind",
	"--format=pprof",
};

static unsigned int everything(const void *owner __unused, const struct event *event __unused)
{
	return ~0U;
}

/* An empty part adds nothing. */
static bool add(struct counts *sum, struct cursor tables)
{
	struct counts term __counts;

	counts_init(&term);
	return !cursor_left(&tables) ||
	       (succeeded(counts_tables_read(tables.at, cursor_left(&tables), &term)) &&
		succeeded(counts_add(sum, &term, 1, (struct mask){ .needs = everything })));
}

static bool merge(struct counts *sum, struct cursor first, struct cursor second, struct buffer *out)
{
	counts_init(sum);
	if (!add(sum, first) || !add(sum, second) || !sum->events.count || !counts_fit(sum))
		return false;
	counts_sort(sum);
	counts_tables_write(sum, out);
	return true;
}

/* A profile opens the objects by their paths, which must not lead out of our folder. */
static bool stays_here(const struct counts *counts)
{
	table_for_each(object, &counts->objects)
		vector_for_each(path, &object->paths)
			if (strchr(*path, '/'))
				return false;
	return true;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct parts in __parts = parts_split(data, size);
	struct counts sum __counts = {}, swapped __counts = {}, again __counts = {};
	struct buffer tables __buffer = {}, swapped_tables __buffer = {};
	struct buffer tables_again __buffer = {}, out __buffer = {};

	if (!merge(&sum, in.part[1], in.part[2], &tables))
		return 0;
	require(merge(&swapped, in.part[2], in.part[1], &swapped_tables));
	require(same_contents(&tables, &swapped_tables));
	require(merge(&again, contents_of(&tables), (struct cursor){}, &tables_again));
	require(same_contents(&tables, &tables_again));
	if (stays_here(&sum))
		program_profile(choose(&in.part[0], profiles), &sum, &out);
	return 0;
}
