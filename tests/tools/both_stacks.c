// SPDX-License-Identifier: GPL-2.0-only
/*
 * A dlfilter that prints each sample as llvm-profgen expects it. perf 6.1 prints call chains as
 * offsets in their files, which that tool takes for addresses.
 */
#include <linux/perf_event.h>
#include <perf/perf_dlfilter.h>
#include <stdio.h>

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	(void)data;
	(void)ctx;
	for (size_t i = 0; i < sample->raw_callchain_nr; i++)
		if (sample->raw_callchain[i] < (__u64)PERF_CONTEXT_MAX)
			printf("\t%16llx\n", sample->raw_callchain[i]);
	for (size_t i = 0; i < sample->brstack_nr; i++)
		printf(" 0x%llx/0x%llx/P/-/-/0/ ", sample->brstack[i].from, sample->brstack[i].to);
	puts("\n");
	return 1;
}
