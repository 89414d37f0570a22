// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/task.h>
#include <profgen/binary/operands.h>

#include "timing.h"

/* In cycles. They are about the same on all cores that run out of order. */
#define LOAD_LATENCY 4
#define MULTIPLY_LATENCY 3
#define BLOCKS_IN_TASK 1024

/* A run of code on a processor of unlimited width. Times are in cycles from its start. */
struct pipeline {
	u32 ready[OPERAND_REGISTERS];
	u32 retired; /* when all so far is done */
};

struct timing_search {
	u8 *timings;
	const u64_vector *starts;
	const struct flow_graph *graph;
	const struct code *code;
};

static u32 latency_of(const struct instruction *insn, const struct operands *operands)
{
	u32 load = insn->work == WORK_LOAD ? LOAD_LATENCY : 0;

	if (operands->copies || insn->kind != INSN_PLAIN)
		return load;
	return load + (operands->multiplies ? MULTIPLY_LATENCY : 1);
}

static enum timing classify(const struct instruction *insn, bool first, bool waits, u32 delay)
{
	if (insn->work == WORK_SLOW || insn->work == WORK_UNBOUNDED)
		return TIMING_SLOW;
	if (insn->work == WORK_LOAD && delay < LOAD_LATENCY / 2)
		return TIMING_HIDDEN_LOAD;
	if (insn->work == WORK_LOAD)
		return waits ? TIMING_CHAINED_LOAD : TIMING_LOAD;
	if (instruction_ends_block(insn))
		return instruction_is_direct_jump(insn) ? TIMING_JUMP : TIMING_CALL;
	if (first)
		return TIMING_FIRST;
	if (insn->work == WORK_STORE)
		return TIMING_STORE;
	return waits && delay ? TIMING_CHAINED : TIMING_HIDDEN;
}

static enum timing issue(struct pipeline *pipeline, const struct code *code,
			 const struct instruction *insn, bool first)
{
	struct operands operands = operands_of(code, insn);
	u32 start = 0;

	for (u64 left = operands.reads; left; left &= left - 1)
		start = max(start, pipeline->ready[__builtin_ctzll(left)]);

	u32 done = start + latency_of(insn, &operands);
	u32 delay = done > pipeline->retired ? done - pipeline->retired : 0;

	for (u64 left = operands.writes; left; left &= left - 1)
		pipeline->ready[__builtin_ctzll(left)] = done;
	pipeline->retired += delay;
	return classify(insn, first, start > 0, delay);
}

static bool continues_run(const struct flow_graph *graph, size_t index)
{
	if (!index || index >= graph->blocks.count)
		return false;

	const struct block *before = &graph->blocks.items[index - 1];

	return before->function == before[1].function && !before->padding &&
	       (block_last(before)->kind == INSN_CONDITIONAL ||
		!instruction_ends_block(block_last(before)));
}

/* A task has the runs that start among its blocks. */
static void find_some(void *argument, size_t task)
{
	const struct timing_search *search = argument;
	const struct flow_graph *graph = search->graph;
	size_t index = task * BLOCKS_IN_TASK,
	       end = min(index + BLOCKS_IN_TASK, graph->blocks.count);
	struct pipeline pipeline = {};

	while (index < end && continues_run(graph, index))
		index++;
	if (index == end)
		return;
	for (; index < end || continues_run(graph, index); index++) {
		const struct block *block = &graph->blocks.items[index];
		u8 *timings = &search->timings[search->starts->items[index]];

		if (!continues_run(graph, index))
			pipeline = (struct pipeline){};
		for (u32 i = 0; i < block->count; i++)
			timings[i] = issue(&pipeline, search->code, &block->first[i], !i);
	}
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the tasks write to it */
void timings_find(u8 *timings, const u64_vector *starts, const struct flow_graph *graph,
		  const struct code *code)
{
	struct timing_search search = { timings, starts, graph, code };

	tasks_for_each((graph->blocks.count + BLOCKS_IN_TASK - 1) / BLOCKS_IN_TASK, find_some,
		       &search);
}
