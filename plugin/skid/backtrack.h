/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Walks backwards from a sampled instruction where no path was recorded, down all the ways of the
 * control-flow graph at once. It serves one object.
 */
#ifndef PROFGEN_BACKTRACK_H
#define PROFGEN_BACKTRACK_H

#include <profgen/binary/flow_graph.h>

/* One way into a block. */
struct arrival {
	u32 from, to; /* blocks */
	float chance;
	bool fell_through;
};

/* One instruction that may have run so many steps before. */
struct trace {
	u32 block, index;
	double chance;
	bool fell_through;
	u32 resumes; /* inside a callee, the block that it returned to; else 0 */
	float return_chance;
};

struct sampled_address {
	u64 address, samples;
};

enum backtrack_mode {
	/* Within the function. The chances add up to 1, and a way that ends keeps its trace. */
	BACKTRACK_SHARES,
	/* Through direct calls too. A chance is that of control going on to the sample. */
	BACKTRACK_LIKELIHOODS,
};

struct backtrack {
	enum backtrack_mode mode;
	struct flow_graph graph;
	VECTOR(struct arrival) arrivals; /* by `to` */
	VECTOR(struct trace) traces, scratch;
};

void backtrack_init(struct backtrack *backtrack, enum backtrack_mode mode, struct code *code,
		    const struct sampled_address *sampled, size_t count);
void backtrack_deinit(struct backtrack *backtrack);

/* Leaves one trace, at @address; none if no instruction of the graph starts there. */
void backtrack_start(struct backtrack *backtrack, u64 address);

/* Moves every trace back by one instruction. */
void backtrack_step(struct backtrack *backtrack);

static inline const struct instruction *trace_instruction(const struct backtrack *backtrack,
							  const struct trace *trace)
{
	return &backtrack->graph.blocks.items[trace->block].first[trace->index];
}

#endif
