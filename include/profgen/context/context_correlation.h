/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts by context and address, turned into a tree of counts by line. */
#ifndef PROFGEN_CONTEXT_CORRELATION_H
#define PROFGEN_CONTEXT_CORRELATION_H

#include <profgen/address/raw_contexts.h>
#include <profgen/context/context_tree.h>
#include <profgen/source/correlation.h>

__must_check struct error *lines_correlate_contexts(const struct correlation *correlation,
						    const raw_contexts *contexts,
						    struct context_tree *tree);

#endif
