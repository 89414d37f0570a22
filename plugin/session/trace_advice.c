// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/perfdata/recording.h>

#include "trace_advice.h"

/* From perf's util/auxtrace.h. The other kinds hold whole samples. */
#define RECORD_AUXTRACE_INFO 70
#define AUXTRACE_INTEL_PT 1
#define AUXTRACE_CS_ETM 3

static bool describes_trace(const struct perf_event_header *header)
{
	return header->type == RECORD_AUXTRACE_INFO;
}

static void note_kind(void *needs_code, const struct perf_event_header *header __unused,
		      struct cursor body)
{
	u64 kind = cursor_integer(&body, sizeof(u32));

	*(bool *)needs_code |= kind == AUXTRACE_INTEL_PT || kind == AUXTRACE_CS_ETM;
}

struct error *trace_advise(struct error *err, int header_fd, const struct counts *counts)
{
	bool needs_code = false;

	if (err->status == STATUS_FAILURE)
		recording_for_each_early_record(header_fd, describes_trace, note_kind, &needs_code);
	if (!needs_code)
		return err;

	struct error *advised = error_failure(
		"%s\nTo decode the trace, perf needs each binary at its recorded path or in its build-ID cache, and --binary does not reach it. "
		"For one that is gone, run perf buildid-cache --add FILE; and choose the samples with --itrace, as in --itrace=i10usl64",
		counts->events.count ? err->text : "perf made no samples from the trace");

	error_destroy(err);
	return advised;
}
