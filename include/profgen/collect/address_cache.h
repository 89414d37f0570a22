/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts the branch stacks of one event's busiest address spaces by their addresses as recorded, so
 * that only a new branch is translated. The stacks that it refuses are for branch_counter.h.
 *
 * A row serves only the spaces that have translated it, and
 * any change of mappings makes a new space. The table is complete only after address_cache_flush().
 * With `event` set, a zeroed one is ready.
 */
#ifndef PROFGEN_ADDRESS_CACHE_H
#define PROFGEN_ADDRESS_CACHE_H

#include <profgen/collect/branch_stack.h>

/* A row has a bit for each space and each object. */
#define ADDRESS_CACHE_SPACES 31 /* a prime, to spread process IDs */
#define ADDRESS_CACHE_OBJECTS 32

struct cached_space {
	u64 address_space;
	/*
	 * Taken from each address. Any value gives the right counts. That of the busiest file lets
	 * the processes of one program share rows, wherever it was loaded.
	 */
	u64 bias;
	u32 bias_lead; /* the votes for `bias`, less those against */
	u32 samples;   /* counted only until it is admitted */
	u32 refusals;  /* of other spaces that wanted this slot, since its last sample */
	bool admitted;
};

struct address_cache {
	struct event *event;

	/* The rest is private. */
	u16 *index; /* of the rows, by hash; open addressing */
	struct address_row *rows;
	struct branch_key *branches; /* for each row */
	u64 *periods;		     /* for each row, once they vary */
	u32 used, samples, object_count;
	struct entered_object {
		u32 object, stacks;
	} objects[ADDRESS_CACHE_OBJECTS];
	struct cached_space spaces[ADDRESS_CACHE_SPACES];
};

void address_cache_deinit(struct address_cache *cache);

/*
 * Counts the whole stack of the translator's sample, also in its objects' shares; or counts none of
 * it and returns false. @ip is the sample's place. periods_expect() must have been told of it.
 */
bool address_cache_add(struct address_cache *cache, struct translator *translator, place_t ip);

/* Adds the cache to the table, and frees it. */
void address_cache_flush(struct address_cache *cache);

#endif
