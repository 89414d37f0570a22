/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts by address, turned into counts by pseudo probe: a flat profile, or a tree of contexts. */
#ifndef PROFGEN_PROBE_CORRELATION_H
#define PROFGEN_PROBE_CORRELATION_H

#include <profgen/address/raw_contexts.h>
#include <profgen/context/context_tree.h>
#include <profgen/source/correlation.h>

void probes_correlate(const struct correlation *correlation, const struct raw_profile *raw,
		      struct source_profile *profile);
void probes_correlate_contexts(const struct correlation *correlation, const raw_contexts *contexts,
			       struct context_tree *tree);

#endif
