// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/sort.h>
#include <profgen/binary/cold_parts.h>
#include <profgen/binary/flow_graph.h>

#include "jump_table.h"

/*
 * Each block that no edge reaches is paired with up to this many of the jumps with no known target,
 * or with more if some jump would otherwise have no edge.
 */
#define MAX_GUESSES 16

struct flow_builder {
	struct flow_graph *graph;
	struct code *code;
	cold_part_vector cold_parts;
	u64_vector entries; /* the address of each function */
	const jump_vector *seen;
	jump_vector indirect_jumps;
};

/* A block that lacks edges, for guess_edges(). */
struct loose_end {
	u32 function, is_target, block;
};

static void find_entries(struct flow_builder *builder, const u64_vector *addresses)
{
	vector_for_each(address, addresses) {
		const struct code_span *span = code_span_at(builder->code, *address);

		if (!span)
			continue;

		const struct cold_part *part =
			vector_find(&builder->cold_parts, item, compare(item->start, span->start));

		if (part)
			span = code_span_at(builder->code, part->owner);
		if (span && span->count)
			vector_push(&builder->entries, span->start);
	}
	u64_vector_make_set(&builder->entries);
}

static int owner_order(const void *left, const void *right)
{
	const struct cold_part *a = left, *b = right;

	return compare(a->owner, b->owner) ?: compare(a->start, b->start);
}

static int span_order(const void *left, const void *right)
{
	const struct code_span *const *a = left, *const *b = right;

	return compare((*a)->start, (*b)->start);
}

static void find_spans(struct flow_builder *builder, u64 entry, span_vector *spans)
{
	vector_push(spans, code_span_at(builder->code, entry));
	vector_for_each_match(part, &builder->cold_parts, compare(part->owner, entry)) {
		const struct code_span *span = code_span_at(builder->code, part->start);

		if (span && span->start != entry)
			vector_push(spans, span);
	}
	vector_sort(spans, span_order);
}

static void find_targets(struct flow_builder *builder, const span_vector *spans,
			 u64_vector *targets)
{
	size_t known = builder->indirect_jumps.count;

	jump_tables_read(builder->code->image, spans, &builder->indirect_jumps);
	vector_for_each(span, spans)
		vector_for_each_match(jump, builder->seen,
				      compare_to_range(jump->from, (*span)->start, (*span)->end))
			vector_push(&builder->indirect_jumps, *jump);
	for (size_t i = known; i < builder->indirect_jumps.count; i++)
		vector_push(targets, builder->indirect_jumps.items[i].to);
	vector_for_each(span, spans)
		vector_for_each(insn, *span)
			if (instruction_is_direct_jump(insn))
				vector_push(targets, instruction_target(insn));
	u64_vector_make_set(targets);
}

static bool falls_through(const struct instruction *insn)
{
	return insn->kind != INSN_JUMP && insn->kind != INSN_INDIRECT_JUMP &&
	       insn->kind != INSN_RETURN && insn->kind != INSN_TRAP;
}

static void add_blocks(struct flow_graph *graph, const struct code_span *span, u32 function,
		       const u64_vector *targets)
{
	size_t next = vector_bisect(targets, target, *target < span->start);
	bool padding = false;

	vector_for_each(insn, span) {
		while (next < targets->count && targets->items[next] < insn->address)
			next++;

		bool first = insn == span->items;
		bool is_target = next < targets->count && targets->items[next] == insn->address;
		bool was_padding = padding;

		padding = !first && !is_target && (padding || !falls_through(insn - 1)) &&
			  (insn->kind == INSN_NOP || insn->kind == INSN_TRAP);

		bool starts = first || is_target || padding != was_padding ||
			      (!padding && instruction_ends_block(insn - 1));

		if (starts)
			vector_push(&graph->blocks, (struct block){ .first = insn,
								    .function = function,
								    .padding = padding });
		vector_last(&graph->blocks)->count++;
	}
}

static void add_function(struct flow_builder *builder, u32 function)
{
	span_vector spans __vector = {};
	u64_vector targets __vector = {};

	find_spans(builder, builder->entries.items[function], &spans);
	find_targets(builder, &spans, &targets);
	vector_for_each(span, &spans)
		add_blocks(builder->graph, *span, function, &targets);
}

static int block_order(const void *left, const void *right)
{
	const struct block *a = left, *b = right;

	return compare(a->first->address, b->first->address) ?: compare(a->function, b->function);
}

/* The block of @function that starts at @address, or NO_BLOCK. */
static u32 block_starting(const struct flow_graph *graph, u32 function, u64 address)
{
	u32 index = flow_graph_block_at(graph, address);

	if (index == NO_BLOCK)
		return NO_BLOCK;

	const struct block *block = &graph->blocks.items[index];

	return block->function == function && block->first->address == address ? index : NO_BLOCK;
}

/* Does nothing if an end is NO_BLOCK. */
static void add_edge(struct flow_graph *graph, struct edge edge)
{
	if (edge.from == NO_BLOCK || edge.to == NO_BLOCK)
		return;
	graph->blocks.items[edge.from].out_count++;
	graph->blocks.items[edge.to].in_count++;
	vector_push(&graph->edges, edge);
}

static void add_direct_edges(struct flow_graph *graph, u32 from)
{
	struct block *block = &graph->blocks.items[from];
	const struct instruction *last = block_last(block);
	u32 next = NO_BLOCK, taken = NO_BLOCK;

	if (block->padding)
		return;
	if (falls_through(last) && from + 1 < graph->blocks.count &&
	    block[1].function == block->function &&
	    block[1].first->address == instruction_end(last))
		next = from + 1;
	if (instruction_is_direct_jump(last))
		taken = block_starting(graph, block->function, instruction_target(last));
	block->leaves = last->kind == INSN_RETURN ||
			(instruction_is_direct_jump(last) && taken == NO_BLOCK);
	add_edge(graph, (struct edge){ .from = from, .to = next, .kind = EDGE_FALL_THROUGH });
	add_edge(graph, (struct edge){ .from = from, .to = taken, .kind = EDGE_TAKEN });
}

static void add_indirect_edge(struct flow_graph *graph, const struct jump *jump)
{
	struct edge edge = { .from = flow_graph_block_at(graph, jump->from),
			     .kind = EDGE_INDIRECT };

	if (edge.from == NO_BLOCK)
		return;
	edge.to = block_starting(graph, graph->blocks.items[edge.from].function, jump->to);
	add_edge(graph, edge);
}

static int jump_order(const void *left, const void *right)
{
	const struct jump *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to);
}

/* Skips repeats, as a jump that was seen is usually in a table too. */
static void add_indirect_edges(struct flow_graph *graph, jump_vector *jumps)
{
	vector_sort_by(jumps, from, jump_order);
	vector_for_each(jump, jumps)
		if (jump == jumps->items || jump_order(jump - 1, jump))
			add_indirect_edge(graph, jump);
}

static int loose_end_order(const void *left, const void *right)
{
	const struct loose_end *a = left, *b = right;

	return first_of(compare(a->function, b->function), compare(a->is_target, b->is_target),
			compare(a->block, b->block));
}

/* Gives every jump and every target an edge, and pairs them all if the jumps are few. */
static void pair_up(struct flow_graph *graph, const struct loose_end *jumps, size_t jump_count,
		    size_t target_count)
{
	const struct loose_end *targets = jumps + jump_count;
	size_t each = min(jump_count, max(jump_count / target_count + 1, (size_t)MAX_GUESSES));

	for (size_t i = 0; i < target_count * each; i++)
		add_edge(graph, (struct edge){ jumps[i % jump_count].block, targets[i / each].block,
					       EDGE_INDIRECT, true });
}

/*
 * An indirect jump with no known target may be a tail call, so it is marked as leaving. It may also
 * lead to the blocks of its function that no edge reaches, so edges to those are guessed.
 */
static void guess_edges(struct flow_graph *graph)
{
	VECTOR(struct loose_end) ends __vector = {};

	for (u32 i = 0; i < graph->blocks.count; i++) {
		struct block *block = &graph->blocks.items[i];

		if (block_last(block)->kind == INSN_INDIRECT_JUMP && !block->out_count) {
			block->leaves = true;
			vector_push(&ends, (struct loose_end){ block->function, false, i });
		}
		if (!block->in_count && !block->padding &&
		    graph->functions.items[block->function].entry != i)
			vector_push(&ends, (struct loose_end){ block->function, true, i });
	}
	vector_sort(&ends, loose_end_order);
	for (size_t first = 0, end = 0; first < ends.count; first = end) {
		size_t targets = 0;

		for (; end < ends.count && ends.items[end].function == ends.items[first].function;
		     end++)
			targets += ends.items[end].is_target;
		if (targets)
			pair_up(graph, &ends.items[first], end - first - targets, targets);
	}
}

static int edge_order(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->kind, b->kind) ?: compare(a->to, b->to);
}

static void index_edges(struct flow_graph *graph)
{
	u32 out = 0, in = 0;

	vector_reserve(&graph->edges_in, graph->edges.count);
	graph->edges_in.count = graph->edges.count;
	vector_sort_by(&graph->edges, from, edge_order);
	vector_for_each(block, &graph->blocks) {
		block->first_out = out;
		block->first_in = in;
		out += block->out_count;
		in += block->in_count;
		block->in_count = 0;
	}
	for (u32 i = 0; i < graph->edges.count; i++) {
		struct block *to = &graph->blocks.items[graph->edges.items[i].to];

		graph->edges_in.items[to->first_in + to->in_count++] = i;
	}
}

static u64 block_address(const void *block)
{
	return ((const struct block *)block)->first->address;
}

void flow_graph_init(struct flow_graph *graph, struct code *code, u64_vector *addresses,
		     jump_vector *seen)
{
	static const jump_vector none;
	struct flow_builder builder = { .graph = graph, .code = code, .seen = seen ?: &none };

	*graph = (struct flow_graph){};
	u64_vector_make_set(addresses);
	if (seen)
		vector_sort_by(seen, from, jump_order);
	code_decode_around(code, addresses);
	cold_parts_find(code, &builder.cold_parts);
	find_entries(&builder, addresses);
	vector_sort(&builder.cold_parts, owner_order);
	for (u32 i = 0; i < builder.entries.count; i++)
		add_function(&builder, i);
	/* Only cold parts put the blocks out of order. */
	if (builder.cold_parts.count)
		vector_sort(&graph->blocks, block_order);
	address_hints_init(&graph->hints, &graph->blocks, block_address);
	vector_for_each(entry, &builder.entries) {
		u32 block = vector_bisect_near(&graph->blocks, address_hint(&graph->hints, *entry),
					       item, item->first->address < *entry);

		vector_push(&graph->functions, (struct flow_function){ block });
	}
	for (u32 i = 0; i < graph->blocks.count; i++)
		add_direct_edges(graph, i);
	add_indirect_edges(graph, &builder.indirect_jumps);
	guess_edges(graph);
	index_edges(graph);
	vector_deinit(&builder.cold_parts);
	vector_deinit(&builder.entries);
	vector_deinit(&builder.indirect_jumps);
}

void flow_graph_deinit(struct flow_graph *graph)
{
	vector_deinit(&graph->functions);
	vector_deinit(&graph->blocks);
	address_hints_deinit(&graph->hints);
	vector_deinit(&graph->edges);
	vector_deinit(&graph->edges_in);
}

u32 flow_graph_block_at(const struct flow_graph *graph, u64 address)
{
	const struct block *block =
		vector_find_last_near(&graph->blocks, address_hint(&graph->hints, address), item,
				      item->first->address <= address);

	return block && address < instruction_end(block_last(block)) ?
		       (u32)(block - graph->blocks.items) :
		       NO_BLOCK;
}

u32 flow_graph_function_at(const struct flow_graph *graph, u64 address)
{
	u32 block = flow_graph_block_at(graph, address);

	return block == NO_BLOCK ? NO_FUNCTION : graph->blocks.items[block].function;
}

u32 flow_graph_function_starting(const struct flow_graph *graph, u64 address)
{
	u32 function = flow_graph_function_at(graph, address);

	if (function == NO_FUNCTION || flow_graph_entry_address(graph, function) != address)
		return NO_FUNCTION;
	return function;
}
