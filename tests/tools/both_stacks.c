// SPDX-License-Identifier: GPL-2.0-only
/*
 * A dlfilter that prints each sample as llvm-profgen expects it. perf 6.1 prints call chains as
 * offsets in their files, which that tool takes for addresses.
 *
 * It leaves out a sample at the first instruction of _start, unless it is given any --dlarg.
 */
#include <linux/perf_event.h>
#include <perf/perf_dlfilter.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

/* We drop a sample in any prologue, and llvm-profgen only where there is DWARF: _start has none. */
static bool enters_program(void *ctx)
{
	const struct perf_dlfilter_al *ip = perf_dlfilter_fns.resolve_ip(ctx);

	return ip && ip->sym && !ip->symoff && !strcmp(ip->sym, "_start");
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	int arguments;

	(void)data;
	perf_dlfilter_fns.args(ctx, &arguments);
	if (!arguments && enters_program(ctx))
		return 1;
	for (size_t i = 0; i < sample->raw_callchain_nr; i++)
		if (sample->raw_callchain[i] < (__u64)PERF_CONTEXT_MAX)
			printf("\t%16llx\n", sample->raw_callchain[i]);
	for (size_t i = 0; i < sample->brstack_nr; i++)
		printf(" 0x%llx/0x%llx/P/-/-/0/ ", sample->brstack[i].from, sample->brstack[i].to);
	puts("\n");
	return 1;
}
