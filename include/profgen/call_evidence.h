/* SPDX-License-Identifier: GPL-2.0-only */
/* A function is entered as often as it is called, so each end of a call is evidence for the other.
 */
#ifndef PROFGEN_CALL_EVIDENCE_H
#define PROFGEN_CALL_EVIDENCE_H

#include <profgen/block_counts.h>

/* Adds to @evidence, which is by block, what first @counts show. False when memory runs out. */
__must_check bool call_evidence_add(struct evidence *evidence, const struct flow_graph *graph,
				    const struct block_counts *counts);

#endif
