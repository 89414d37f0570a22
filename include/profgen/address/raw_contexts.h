/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A raw profile for each calling context. For correlation by lines, a context names its functions
 * and ends with the one that ran. For probes, it is the addresses of the calls. A zeroed one is
 * empty, which means that the profile is flat.
 */
#ifndef PROFGEN_RAW_CONTEXTS_H
#define PROFGEN_RAW_CONTEXTS_H

#include <profgen/address/context_path.h>
#include <profgen/address/raw_profile.h>

struct raw_context {
	struct raw_context_key {
		struct context_frame frame; /* the innermost */
		u64 outer;		    /* the index of the rest; row 0 is the empty context */
	} key;
	bool was_inlined;
	bool is_foreign; /* its names are not from the pool of the binary's debug info */
	struct raw_profile raw;
};

typedef TABLE(struct raw_context) raw_contexts;

void raw_contexts_deinit(raw_contexts *contexts);

/* Finds or adds. Adding moves the others. */
struct raw_context *raw_contexts_get(raw_contexts *contexts, const context_path *path);

/* Sets @path to that of @context. */
void raw_contexts_path(const raw_contexts *contexts, const struct raw_context *context,
		       context_path *path);

/* raw_profile_seal() for each. */
void raw_contexts_seal(raw_contexts *contexts);

/* From the samples with both stacks. With a @policy the contexts are for lines, else for probes. */
struct source_policy;
__must_check struct error *raw_contexts_from_samples(raw_contexts *contexts,
						     const struct profiled_binary *profiled,
						     const struct source_policy *policy,
						     struct context_limits limits,
						     struct account *account);

#endif
