/* SPDX-License-Identifier: GPL-2.0-only */
/* What a compiler profile is about: some events of the counts, within one binary. */
#ifndef PROFGEN_SUBJECT_H
#define PROFGEN_SUBJECT_H

#include <profgen/binary.h>
#include <profgen/counts.h>

struct subject {
	const struct counts *counts;
	const event_vector *events;
	struct binary *binary;
	u64_vector objects; /* the numbers of those that are the binary; nearly always one */
	const struct portion *portion; /* its rows of those events; see portion.h */
};

static inline bool subject_holds(const struct subject *subject, place_t place)
{
	vector_for_each(object, &subject->objects)
		if (*object == place_object(place))
			return true;
	return false;
}

/* The shares of its objects in @event, added up. */
static inline struct object_share subject_share(const struct subject *subject,
						const struct event *event)
{
	struct object_share sum = {};

	vector_for_each(object, &subject->objects) {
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
static inline u64 subject_address(const struct subject *subject, place_t place)
{
	return subject_holds(subject, place) ?
		       image_address(&subject->binary->image, place_offset(place)) :
		       NO_ADDRESS;
}

#endif
