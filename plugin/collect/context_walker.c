// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/context_walker.h>
#include <profgen/counts/periods.h>

#include "cache_rows.h"

#define RECENT_POINTS 16384
#define MAX_SYSTEM_CALL_SIZE 4
#define MIN_STEPS 256
#define MAX_STEPS (1 << 18)
#define SPARSENESS 2

/* Stands for the frame after a gap in the stack, beyond which the callers are unknown. */
#define LOST UINT32_MAX

/* A branch within the object, and the straight run before it. */
struct context_step {
	place_t source, target;
	u32 run;
	u32 later, earlier; /* the innermost frames after and before the branch */
	u32 row;	    /* the index in the event's contexts */
};

struct context_walk {
	struct context_walker *walker;
	struct counts *counts;
	struct context_cache *cache;
	const struct context_sample *sample;
	struct code *code;
	u32 object;
	u32 frame; /* the innermost, or LOST; 0 if there is none, or that caller is outside */
};

void context_walker_deinit(struct context_walker *walker)
{
	table_deinit(&walker->points);
	free(walker->recent);
	vector_deinit(&walker->suspended);
	vector_deinit(&walker->chain);
}

void context_cache_deinit(struct context_cache *cache)
{
	free(take(cache->steps));
	cache->size = 0;
}

/* The cache grows with the number of contexts, up to a limit, and is emptied when it does. */
static void fit_cache(struct context_cache *cache)
{
	size_t size = cache->size ?: MIN_STEPS;

	if (size < MAX_STEPS && size < cache->event->contexts.count * SPARSENESS)
		size *= 2;
	if (size != cache->size) {
		free(cache->steps);
		cache->steps = cache_rows_alloc(size, sizeof(*cache->steps));
		cache->size = size;
	}
}

/* As in llvm-profgen, a prologue and an epilogue are two instructions each. */
static void describe(struct code_point *point, struct code *code)
{
	const struct image *image = code->image;
	const struct instruction *insn =
		code_at(code, image_address(image, place_offset(point->key.place)));

	point->known = true;
	if (!insn)
		return;

	const struct instruction *before = code_previous(code, insn);
	const struct instruction *after = code_next(code, insn, NO_ADDRESS);

	point->is_instruction = true;
	point->kind = insn->kind;
	point->reach = min(code_run_limit(code, insn->address, NO_ADDRESS) - insn->address,
			   (u64)RUN_REPEATED - 1);
	if (before && instruction_is_call(before) && instruction_end(before) == insn->address)
		point->call_size = before->size;
	point->frameless = insn->kind == INSN_RETURN || (after && after->kind == INSN_RETURN) ||
			   image_starts_function(image, insn->address) ||
			   (before && image_starts_function(image, before->address));
}

static void recall(struct context_walk *walk, place_t place, struct code_point *recent)
{
	struct code_point wanted = { .key.place = place };
	struct code_point *point = table_get(&walk->walker->points, &wanted.key);

	if (!point->known)
		describe(point, walk->code);
	*recent = *point;
}

/* All zeros for a place outside. */
static __always_inline struct code_point point_at(struct context_walk *walk, place_t place)
{
	struct code_point *point = &walk->walker->recent[place / 2 % RECENT_POINTS];

	if (place_object(place) != walk->object)
		return (struct code_point){};
	if (unlikely(point->key.place != place))
		recall(walk, place, point);
	return point->is_instruction ? *point : (struct code_point){};
}

/* A compiler cannot inline through a caller outside, so the context starts anew above one. */
static void push_caller(struct context_walk *walk, struct code_point return_address)
{
	struct frame_key key = { .place = return_address.key.place - return_address.call_size,
				 .caller = walk->frame };

	if (!return_address.call_size)
		vector_push(&walk->walker->suspended, walk->frame);
	walk->frame = return_address.call_size ? counts_add_frame(walk->counts, key) : 0;
}

static void pop_caller(struct context_walk *walk)
{
	struct context_walker *walker = walk->walker;

	if (walk->frame)
		walk->frame = counts_frame(walk->counts, walk->frame)->caller;
	else if (walker->suspended.count)
		walk->frame = walker->suspended.items[--walker->suspended.count];
}

/* Beyond an address that follows no call, the chain has gone astray. */
static void enter_caller(struct context_walk *walk, place_t place, struct entered_caller *entered)
{
	struct code_point point = point_at(walk, place);
	u32 outer = walk->frame;

	if (point.is_instruction && !point.call_size)
		walk->walker->suspended.count = walk->frame = 0;
	else if (point.is_instruction || walk->frame)
		push_caller(walk, point);
	if (point.call_size)
		*entered = (struct entered_caller){ place, outer, walk->frame };
}

/* Successive chains mostly differ only near the leaf. */
static void enter_chain(struct context_walk *walk, bool top_is_outside)
{
	struct context_walker *walker = walk->walker;
	const frame_vector *callers = walk->sample->callers;

	while (walker->chain.count < callers->count)
		vector_push(&walker->chain, (struct entered_caller){});
	walker->suspended.count = 0;
	for (size_t level = 0; level < callers->count; level++) {
		struct entered_caller *entered = &walker->chain.items[level];
		place_t place = callers->items[callers->count - 1 - level].place;

		if (entered->place == place && entered->outer == walk->frame &&
		    place_object(place) == walk->object)
			walk->frame = entered->frame;
		else
			enter_caller(walk, place, entered);
	}
	if (top_is_outside && !walk->frame)
		pop_caller(walk);
}

/* A branch from outside is a return if it lands after a call, and else a call. */
static void undo_branch(struct context_walk *walk, struct code_point source,
			struct code_point target)
{
	if (source.is_instruction ? source.kind == INSN_RETURN : target.call_size)
		push_caller(walk, target);
	/* Undo a call only if it is the innermost frame: the chain may have missed it. */
	else if ((walk->frame ? counts_frame(walk->counts, walk->frame)->place : 0) ==
		 source.key.place)
		pop_caller(walk);
}

/* Gives @newer the run from @start to its source. False if no code can run that way. */
static bool join(struct context_key *newer, struct code_point start)
{
	if (!newer->source || !start.is_instruction)
		return !newer->source && !start.is_instruction;
	if (newer->source - start.key.place > start.reach)
		return false;
	newer->run = newer->source - start.key.place;
	return true;
}

/* If @back returns from the kernel to where the code was stopped, the entry that stopped it. */
static const struct branch_entry *way_in(const struct branch_entry *back,
					 const struct branch_entry *end)
{
	const struct branch_entry *in = back + 1;

	while (in < end && in->kernel_ends == 2)
		in++;
	if (in == end || !in->kernel_ends)
		return NULL;
	return back->key.target - in->key.source <= MAX_SYSTEM_CALL_SIZE ? in : NULL;
}

/* The first entry from @entry on that touches the object, and is no part of an interrupt. */
static const struct branch_entry *next_entry(struct context_walk *walk,
					     const struct branch_entry *entry,
					     const struct branch_entry *end)
{
	for (; entry < end; entry++) {
		if (!point_at(walk, entry->key.target).is_instruction) {
			if (point_at(walk, entry->key.source).is_instruction)
				break;
		} else if (entry->kernel_ends == 1 && way_in(entry, end)) {
			entry = way_in(entry, end);
		} else {
			break;
		}
	}
	return entry;
}

static __always_inline void count_row(struct event *event, struct context_count *row, u64 period)
{
	row->count++;
	periods_add_to_context(event, row, period);
}

/* A step lies in this row, or else in the other row of its pair. */
static __always_inline struct context_step *
steps_for(const struct context_cache *cache, const struct branch_entry *entry, u32 run, u32 later)
{
	u64 hash = ((entry->key.source << 20) + entry->key.target + ((u64)run << 36)) *
			   0x9e3779b97f4a7c15 +
		   later * 0xc2b2ae3d27d4eb4f;

	return &cache->steps[hash >> 40 & (cache->size - 1)];
}

static __always_inline bool is_step(const struct context_step *step,
				    const struct branch_entry *entry, u64 run, u32 later)
{
	return likely(step->source == entry->key.source) &&
	       likely(step->target == entry->key.target) && likely(step->run == run) &&
	       likely(step->later == later);
}

/* Counts @entry, and returns the next older one that matters. */
static const struct branch_entry *step_back(struct context_walk *walk,
					    const struct branch_entry *entry,
					    const struct branch_entry *end)
{
	struct event *event = walk->cache->event;
	struct code_point source = point_at(walk, entry->key.source);
	struct code_point target = point_at(walk, entry->key.target);
	const struct branch_entry *older = next_entry(walk, entry + 1, end);
	size_t suspended = walk->walker->suspended.count;
	u32 later = walk->frame;

	if (later != LOST)
		undo_branch(walk, source, target);

	struct context_key key = {
		.source = source.key.place,
		.target = target.key.place,
		.caller = later == LOST || !source.is_instruction ? 0 : walk->frame,
		.run = RUN_UNKNOWN,
	};

	if (older < end && !join(&key, point_at(walk, older->key.target)))
		walk->frame = LOST;

	struct context_count *row = table_get(&event->contexts, &key);

	count_row(event, row, walk->sample->period);
	if (source.is_instruction && target.is_instruction &&
	    (older == end || key.run != RUN_UNKNOWN) &&
	    suspended == walk->walker->suspended.count) {
		struct context_step *step = steps_for(walk->cache, entry, key.run, later);
		struct context_step *other = &walk->cache->steps[(step - walk->cache->steps) ^ 1];

		*other = step->source ? *step : *other;
		*step = (struct context_step){
			key.source, key.target,	 key.run,
			later,	    walk->frame, row - event->contexts.items
		};
	}
	return older;
}

/* Counts entries from @entry on, for as long as their steps are known. Returns the first other. */
static const struct branch_entry *repeat_steps(struct context_walk *walk,
					       const struct branch_entry *entry,
					       const struct branch_entry *end)
{
	const struct context_cache cache = *walk->cache;
	u64 period = walk->sample->period;
	u32 frame = walk->frame;

	for (; entry < end; entry++) {
		u64 run = RUN_UNKNOWN;

		if (entry + 1 < end) {
			run = entry->key.source - entry[1].key.target;
			if (unlikely(run >= RUN_UNKNOWN || entry[1].kernel_ends == 1))
				break;
		}

		const struct context_step *step = steps_for(&cache, entry, run, frame);

		if (!is_step(step, entry, run, frame)) {
			step = &cache.steps[(step - cache.steps) ^ 1];
			if (!is_step(step, entry, run, frame))
				break;
		}
		count_row(cache.event, &cache.event->contexts.items[step->row], period);
		/*
		 * Only calls and returns change the frame. As a real branch, this lets the
		 * processor fetch the next steps without waiting for this one.
		 */
		if (step->earlier != step->later) {
			frame = step->earlier;
			barrier();
		}
	}
	walk->frame = frame;
	return entry;
}

static void unwind(struct context_walk *walk)
{
	const struct branch_stack *stack = walk->sample->branches;
	const struct branch_entry *end = stack->entries.items + stack->entries.count;
	const struct branch_entry *entry = next_entry(walk, stack->entries.items, end);

	while (entry < end) {
		entry = repeat_steps(walk, entry, end);
		if (entry < end)
			entry = step_back(walk, entry, end);
	}
}

void context_walker_walk(struct context_walker *walker, struct counts *counts,
			 struct context_cache *cache, struct object_share *share, struct code *code,
			 const struct context_sample *sample)
{
	struct context_walk walk = { walker, counts, cache,
				     sample, code,   .object = share->key.object };

	walker->recent = walker->recent ?: memory_calloc(RECENT_POINTS, sizeof(*walker->recent));
	fit_cache(cache);

	struct code_point top = point_at(&walk, sample->top);

	if (top.frameless) {
		share->frameless++;
	} else {
		share->unwound++;
		enter_chain(&walk, !top.is_instruction);
		unwind(&walk);
	}
}
