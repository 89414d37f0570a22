/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile for BOLT, by link-time address. BOLT has a disassembler of its own and checks every run
 * against the code, so this needs neither decoding nor debug info, and keeps the PLT.
 *
 * It holds either branches and runs, or samples. A zeroed one is empty.
 */
#ifndef PROFGEN_BOLT_PROFILE_H
#define PROFGEN_BOLT_PROFILE_H

#include <profgen/address/raw_profile.h>

/* An end outside the binary is NO_ADDRESS. */
struct bolt_branch {
	struct raw_key key;
	u64 count, mispredictions;
};

/* A branch, and the straight run from its target to `end`. */
struct bolt_trace {
	struct trace_key {
		struct raw_key branch;
		u64 end;
	} key;
	u64 count;
};

/* The tables are sorted by address, and can only be iterated. */
struct bolt_profile {
	TABLE(struct bolt_branch) branches;
	/* Straight runs, by whether the branch before them was in the same function. */
	raw_table inner_runs, entered_runs;
	/*
	 * Set `wants_traces` first to get these in place of the runs. `branches` then keeps all
	 * mispredictions, but only the counts that no trace has.
	 */
	bool wants_traces;
	TABLE(struct bolt_trace) traces;
	raw_table samples;	    /* `to` is 0 */
	const event_vector *events; /* of the samples; not owned */
	bool estimated; /* the samples stand for runs of instructions, and have no events */
};

void bolt_profile_deinit(struct bolt_profile *profile);

void bolt_profile_from_branches(struct bolt_profile *profile,
				const struct profiled_binary *profiled, struct account *account);

void bolt_profile_from_ips(struct bolt_profile *profile, const struct profiled_binary *profiled,
			   struct account *account);

#endif
