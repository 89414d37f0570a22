/* SPDX-License-Identifier: GPL-2.0-only */
/* What a compiler profile is about: some events of the counts, within one binary. */
#ifndef PROFGEN_PROFILED_BINARY_H
#define PROFGEN_PROFILED_BINARY_H

#include <profgen/counts/counts.h>
#include <profgen/symbols/loaded_binary.h>

struct profiled_binary {
	const struct counts *counts;
	const event_vector *events;
	struct binary *binary;
	u64_vector objects; /* the numbers of those that are the binary; nearly always one */
	const struct object_counts *own; /* its part of the counts; see object_counts.h */
};

static inline bool profiled_holds(const struct profiled_binary *profiled, place_t place)
{
	vector_for_each(object, &profiled->objects)
		if (*object == place_object(place))
			return true;
	return false;
}

/* Whether the chains of any of @events skip the caller of a function that has no frame. */
static inline bool events_walk_frame_pointers(const event_vector *events)
{
	vector_for_each(event, events)
		if ((*event)->traits & EVENT_CALL_CHAIN &&
		    !((*event)->traits & (EVENT_CHAINS_UNWOUND | EVENT_BRANCHES_ARE_CALL_STACK)))
			return true;
	return false;
}

/* The shares of its objects in @event, added up. */
static inline struct object_share profiled_share(const struct profiled_binary *profiled,
						 const struct event *event)
{
	struct object_share sum = {};

	vector_for_each(object, &profiled->objects) {
		struct object_share wanted = { .key.object = *object };
		const struct object_share *share =
			table_find(&event->shares, &wanted.key) ?: &wanted;

		accumulate(&sum.hits, share->hits);
		accumulate(&sum.branch_stacks, share->branch_stacks);
		accumulate(&sum.unwound, share->unwound);
		accumulate(&sum.frameless, share->frameless);
	}
	return sum;
}

/* The link-time address of @place, or NO_ADDRESS if it is not in the binary's code. */
static inline u64 profiled_address(const struct profiled_binary *profiled, place_t place)
{
	return profiled_holds(profiled, place) ?
		       image_address(&profiled->binary->image, place_offset(place)) :
		       NO_ADDRESS;
}

#endif
