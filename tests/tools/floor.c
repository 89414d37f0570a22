// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plugin that drops every sample unread: the time and memory of perf itself.
 *   cc -O2 -shared -fPIC floor.c -o floor.so && perf script --dlfilter ./floor.so
 */
#include <perf/perf_dlfilter.h>

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	(void)data;
	(void)sample;
	(void)ctx;
	return 1;
}
