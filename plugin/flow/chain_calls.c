// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/sort.h>

#include "chain_calls.h"

/* Chains pass few places, but each of them many times. */
struct known_place {
	place_t key;
	u32 block; /* that holds it, or NO_BLOCK */
	enum {
		FRAME_UNKNOWN,
		FRAME_SET,
		FRAME_MISSING
	} frame;
};

struct chain_reader {
	const struct flow_graph *graph;
	const struct profiled_binary *profiled;
	chain_call_table *calls;
	bool by_frame_pointers;
	TABLE(struct known_place) places;
};

static struct known_place *place_row(struct chain_reader *reader, place_t place)
{
	size_t known = reader->places.count;
	struct known_place *row = table_get(&reader->places, &place);

	if (reader->places.count > known)
		row->block = flow_graph_block_at(reader->graph,
						 profiled_address(reader->profiled, place));
	return row;
}

/* Whether the code at @place keeps no frame pointer, so that a chain skips its caller. */
static bool lacks_frame(struct chain_reader *reader, place_t place)
{
	struct known_place *row = place_row(reader, place);
	struct binary *binary = reader->profiled->binary;

	if (!row->frame)
		row->frame = call_frames_depth(&binary->call_frames, &binary->image,
					       profiled_address(reader->profiled, place)) ?
				     FRAME_MISSING :
				     FRAME_SET;
	return row->frame == FRAME_MISSING;
}

/* The block that holds the call before a frame's return address, or NO_BLOCK. */
static u32 site_of(struct chain_reader *reader, u32 number)
{
	if (!number)
		return NO_BLOCK;

	const struct frame_key *frame = frame_tree_at(reader->profiled->own->tree, number);
	u64 address = profiled_address(reader->profiled, frame->place);
	u32 site = frame->is_return && address != NO_ADDRESS ?
			   place_row(reader, frame->place - 1)->block :
			   NO_BLOCK;

	if (site == NO_BLOCK)
		return NO_BLOCK;

	const struct instruction *last = block_last(&reader->graph->blocks.items[site]);

	return instruction_is_call(last) && instruction_end(last) == address ? site : NO_BLOCK;
}

static void add_call(struct chain_reader *reader, u32 caller, place_t place, u64 weight)
{
	u32 block = place_row(reader, place)->block;

	if (block == NO_BLOCK)
		return;

	const struct block *blocks = reader->graph->blocks.items;
	u32 site = site_of(reader, caller);
	struct chain_call_key key = {
		site,
		blocks[block].function,
		reader->by_frame_pointers && site != NO_BLOCK &&
			block_calls_indirectly(&blocks[site]) &&
			!lacks_frame(reader,
				     frame_tree_at(reader->profiled->own->tree, caller)->place -
					     1) &&
			lacks_frame(reader, place),
	};

	accumulate(&table_get(reader->calls, &key)->weight, weight);
}

static int chain_call_order(const void *left, const void *right)
{
	const struct chain_call *a = left, *b = right;

	return first_of(compare(a->key.site, b->key.site), compare(a->key.callee, b->key.callee),
			compare(a->key.may_skip, b->key.may_skip));
}

void chain_calls_find(chain_call_table *calls, const struct flow_graph *graph,
		      const struct profiled_binary *profiled)
{
	struct chain_reader reader = { .graph = graph,
				       .profiled = profiled,
				       .calls = calls,
				       .by_frame_pointers =
					       events_walk_frame_pointers(profiled->events) };

	vector_for_each(hit, &profiled->own->hits)
		add_call(&reader, hit->caller, hit->ip,
			 object_counts_hit_weight(profiled->own, hit));
	vector_for_each(frame_weight, &profiled->own->frames) {
		const struct frame_key *frame =
			frame_tree_at(profiled->own->tree, frame_weight->frame);

		add_call(&reader, frame->caller, frame->place - frame->is_return,
			 frame_weight->weight);
	}
	table_deinit(&reader.places);
	/* Sums of fractions depend on their order. */
	vector_sort_by(calls, key.site, chain_call_order);
}
