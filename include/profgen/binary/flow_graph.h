/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The basic blocks of some functions, and the edges within each. It needs no debug info: a function
 * is a span of code together with its split-off cold parts. It points into its struct code.
 */
#ifndef PROFGEN_FLOW_GRAPH_H
#define PROFGEN_FLOW_GRAPH_H

#include <profgen/binary/code.h>

#define NO_BLOCK UINT32_MAX
#define NO_FUNCTION UINT32_MAX

/* A block ends at a branch, a call, a return or a trap, or before another block's start. */
struct block {
	const struct instruction *first;
	u32 count;		  /* of instructions */
	u32 function;		  /* an index */
	u32 first_out, out_count; /* in `edges` */
	u32 first_in, in_count;	  /* in `edges_in` */
	bool leaves;		  /* it may end in a return or a tail call */
	bool padding;		  /* alignment that nothing leads to; it has no edges */
};

enum edge_kind {
	EDGE_FALL_THROUGH, /* also from a call to the instruction after it */
	EDGE_TAKEN,
	EDGE_INDIRECT, /* through a jump table, or seen, or guessed */
};

struct edge {
	u32 from, to; /* blocks of one function */
	enum edge_kind kind;
	bool guessed; /* no table was found, and nothing else leads to the target */
};

struct flow_function {
	u32 entry; /* a block */
};

struct flow_graph {
	VECTOR(struct flow_function) functions;
	VECTOR(struct block) blocks; /* by address */
	struct address_hints hints;  /* for searching `blocks` */
	VECTOR(struct edge) edges;   /* by `from` */
	VECTOR(u32) edges_in;	     /* indices of edges, by `to` */
};

/*
 * Covers the functions that hold @addresses. @seen, which may be NULL, has indirect jumps that are
 * known to have run. It sorts both, and drops repeated addresses.
 */
void flow_graph_init(struct flow_graph *graph, struct code *code, u64_vector *addresses,
		     jump_vector *seen);
void flow_graph_deinit(struct flow_graph *graph);

/* The index of the block that holds @address, or NO_BLOCK. */
u32 flow_graph_block_at(const struct flow_graph *graph, u64 address);

/* The index of the function that holds @address, or that starts there; or NO_FUNCTION. */
u32 flow_graph_function_at(const struct flow_graph *graph, u64 address);
u32 flow_graph_function_starting(const struct flow_graph *graph, u64 address);

static inline u64 flow_graph_entry_address(const struct flow_graph *graph, u32 function)
{
	return graph->blocks.items[graph->functions.items[function].entry].first->address;
}

static inline const struct instruction *block_last(const struct block *block)
{
	return &block->first[block->count - 1];
}

/* Whether it ends in a call or a tail call of a known address. */
static inline bool block_calls_directly(const struct block *block)
{
	const struct instruction *last = block_last(block);

	return last->kind == INSN_CALL || (block->leaves && instruction_is_direct_jump(last));
}

/* The address that it calls or tail-calls on every run, or NO_ADDRESS. */
static inline u64 block_callee_address(const struct block *block)
{
	const struct instruction *last = block_last(block);

	return block_calls_directly(block) && last->kind != INSN_CONDITIONAL ?
		       instruction_target(last) :
		       NO_ADDRESS;
}

/* The function that starts at that address, or NO_FUNCTION. */
static inline u32 block_callee(const struct flow_graph *graph, const struct block *block)
{
	u64 address = block_callee_address(block);

	return address == NO_ADDRESS ? NO_FUNCTION : flow_graph_function_starting(graph, address);
}

/* Whether it ends in a call or a tail call through a pointer. */
static inline bool block_calls_indirectly(const struct block *block)
{
	u8 kind = block_last(block)->kind;

	return kind == INSN_INDIRECT_CALL || (block->leaves && kind == INSN_INDIRECT_JUMP);
}

#endif
