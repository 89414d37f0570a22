// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/context_walker.h>

#define RECENT_POINTS 65536
#define MAX_SYSTEM_CALL_SIZE 4

struct context_walk {
	struct context_walker *walker;
	struct counts *counts;
	struct code *code;
	u32 object;
};

void context_walker_deinit(struct context_walker *walker)
{
	table_deinit(&walker->points);
	free(walker->recent);
	vector_deinit(&walker->stack);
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

	if (point && !point->known)
		describe(point, walk->code);
	*recent = point ? *point : wanted;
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

static u32 innermost(const struct context_walker *walker)
{
	return walker->stack.count ? *vector_last(&walker->stack) : 0;
}

/* A compiler cannot inline through a caller outside, so the context starts anew above one. */
static void push_caller(struct context_walk *walk, struct code_point return_address)
{
	struct context_walker *walker = walk->walker;
	struct frame_key key = { .place = return_address.key.place - return_address.call_size,
				 .caller = innermost(walker) };
	u32 frame = return_address.call_size ? counts_add_frame(walk->counts, key) : 0;

	/* The room was reserved. */
	walker->stack.items[walker->stack.count++] = frame;
}

/* Beyond an address that follows no call, the chain has gone astray. */
static void enter_chain(struct context_walk *walk, const frame_vector *callers, bool top_is_outside)
{
	struct context_walker *walker = walk->walker;

	walker->stack.count = 0;
	for (size_t i = callers->count; i--;) {
		struct code_point point = point_at(walk, callers->items[i].place);

		if (point.is_instruction && !point.call_size)
			walker->stack.count = 0;
		else if (point.is_instruction || innermost(walker))
			push_caller(walk, point);
	}
	if (top_is_outside && walker->stack.count && !innermost(walker))
		walker->stack.count--;
}

/* A branch from outside is a return if it lands after a call, and else a call. */
static void undo_branch(struct context_walk *walk, struct code_point source,
			struct code_point target)
{
	struct context_walker *walker = walk->walker;
	u32 caller = innermost(walker);

	if (source.is_instruction ? source.kind == INSN_RETURN : target.call_size) {
		push_caller(walk, target);
		return;
	}
	/* Only a call can be on the stack. One that is not was missed by the chain. */
	if (walker->stack.count &&
	    (caller ? counts_frame(walk->counts, caller)->place : 0) == source.key.place)
		walker->stack.count--;
}

/* Gives @newer the run from @start to its source. False if the two entries are no neighbours. */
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
static struct branch_entry *way_in(const struct branch_stack *branches, struct branch_entry *back)
{
	struct branch_entry *in = back + 1, *end = branches->items + branches->count;

	while (in < end && in->kernel_ends == 2)
		in++;
	if (in == end || !in->kernel_ends)
		return NULL;
	return back->target - in->source <= MAX_SYSTEM_CALL_SIZE ? in : NULL;
}

static void unwind(struct context_walk *walk, const struct branch_stack *branches,
		   context_keys *keys)
{
	struct context_walker *walker = walk->walker;
	size_t first = keys->count;
	bool lost = false;

	vector_for_each(entry, branches) {
		struct code_point source = point_at(walk, entry->source);
		struct code_point target = point_at(walk, entry->target);

		if (!source.is_instruction && !target.is_instruction)
			continue;
		if (unlikely(entry->kernel_ends == 1) && target.is_instruction &&
		    way_in(branches, entry)) {
			entry = way_in(branches, entry);
			continue;
		}
		if (keys->count > first && !join(vector_last(keys), target))
			lost = true;
		if (!lost)
			undo_branch(walk, source, target);
		keys->items[keys->count++] = (struct context_key){
			.source = source.key.place,
			.target = target.key.place,
			.caller = lost || !source.is_instruction ? 0 : innermost(walker),
			.run = RUN_UNKNOWN,
		};
	}
}

void context_walker_walk(struct context_walker *walker, struct counts *counts,
			 struct object_share *share, struct code *code,
			 const struct two_stacks *stacks, context_keys *keys)
{
	struct context_walk walk = { walker, counts, code, .object = share->key.object };
	size_t entries = stacks->branches->count;

	walker->recent = walker->recent ?: memory_calloc(RECENT_POINTS, sizeof(*walker->recent));
	if (!walker->recent || !vector_reserve(&walker->stack, stacks->callers->count + entries) ||
	    !vector_reserve(keys, keys->count + entries))
		return;

	struct code_point top = point_at(&walk, stacks->top);

	if (top.frameless) {
		share->frameless++;
	} else {
		share->unwound++;
		enter_chain(&walk, stacks->callers, !top.is_instruction);
		unwind(&walk, stacks->branches, keys);
	}
}
