// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/counts/event_kind.h>
#include <profgen/perfdata/recording_facts.h>

#include "trace_advice.h"

#define FOR_TRACES                                                                                                                    \
	"To decode the trace, perf needs each binary at its recorded path or in its build-ID cache, and --binary does not reach it. " \
	"For one that is gone, run perf buildid-cache --add FILE; and choose the samples with --itrace, as in --itrace=i10usl64"
#define FOR_SPE \
	"Before 6.13, perf makes samples of SPE's branches only with --itrace=i1i, and none from what a later perf recorded"

static const char *advice_for(const struct recording *recording, const struct counts *counts)
{
	if (recording_has_trace(recording, TRACE_INTEL_PT) ||
	    recording_has_trace(recording, TRACE_CS_ETM))
		return FOR_TRACES;
	vector_for_each(event, &counts->events)
		if (event_is_spe_branches(*event) || event_counts_instructions(*event))
			return NULL;
	return recording_has_trace(recording, TRACE_ARM_SPE) ? FOR_SPE : NULL;
}

struct error *trace_advise(struct error *err, const struct recording *recording,
			   const struct counts *counts)
{
	const char *advice = err->status == STATUS_FAILURE ? advice_for(recording, counts) : NULL;

	if (!advice)
		return err;

	struct error *advised = error_failure(
		"%s\n%s", counts->events.count ? err->text : "perf made no samples from the trace",
		advice);

	error_destroy(err);
	return advised;
}
