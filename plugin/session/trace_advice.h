/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf makes the samples of Intel PT or CoreSight ETM by walking the binaries, which it must find
 * by itself. So the usual advice on missing samples, or on --binary, cannot help.
 */
#ifndef PROFGEN_TRACE_ADVICE_H
#define PROFGEN_TRACE_ADVICE_H

#include <profgen/counts/counts.h>
#include <profgen/perfdata/recording.h>

/* Consumes @err, a failure to build a profile, and adds advice if there is such a trace. */
__error struct error *trace_advise(struct error *err, const struct recording *recording,
				   const struct counts *counts);

#endif
