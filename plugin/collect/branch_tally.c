// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/branch_tally.h>

/* Enough work to be worth a thread. */
#define ENTRIES_AT_ONCE 65536

/*
 * The run after entry @index ends at the source of the next newer one. As in llvm-profgen, entries
 * that do not touch the object, such as those of an interrupt, are passed over.
 */
static u32 run_after(const struct branch_ends *ends, size_t index)
{
	place_t source = ends[index].source, target = ends[index].target;

	while (index--) {
		place_t next = ends[index].source;

		if (likely(next - target < RUN_REPEATED &&
			   place_object(next) == place_object(target)))
			return next - target;
		if (place_object(next) == place_object(target))
			return next == source && ends[index].target == target ? RUN_REPEATED :
										RUN_BROKEN;
		if (place_object(ends[index].target) == place_object(target))
			break;
	}
	return RUN_UNKNOWN;
}

static bool count_stack(struct waiting_stack stack, const struct branch_ends *ends,
			const bool *missed)
{
	struct event *event = stack.event;

	for (size_t i = 0; i < stack.entries;) {
		struct branch_key keys[TABLE_BATCH];
		bool misses[TABLE_BATCH];
		u32 rows[TABLE_BATCH];
		size_t count = 0;

		for (; i < stack.entries && count < TABLE_BATCH; i++) {
			if (place_object(ends[i].target) != stack.object)
				continue;
			keys[count] = (struct branch_key){ ends[i].source, ends[i].target,
							   run_after(ends, i), stack.depth };
			misses[count++] = missed[i];
		}
		if (!table_get_batch(&event->branches, keys, count, rows))
			return false;
		for (size_t j = 0; j < count; j++) {
			event->branches.items[rows[j]].count++;
			event->branches.items[rows[j]].mispredictions += misses[j];
		}
	}
	return true;
}

static bool count_contexts(struct waiting_stack stack, const context_keys *keys, size_t first)
{
	struct event *event = stack.event;

	for (size_t done = 0; done < stack.contexts; done += TABLE_BATCH) {
		size_t count = min(stack.contexts - done, (size_t)TABLE_BATCH);
		u32 rows[TABLE_BATCH];

		if (!table_get_batch(&event->contexts, &keys->items[first + done], count, rows))
			return false;
		for (size_t i = 0; i < count; i++)
			event->contexts.items[rows[i]].count++;
	}
	return true;
}

static void count_full(void *argument)
{
	struct branch_tally *tally = argument;
	/* A copy, as the other thread keeps writing beside it. */
	const struct branch_lot lot = tally->full;
	size_t first = 0, first_context = 0;

	vector_for_each(stack, &lot.stacks) {
		if (!count_stack(*stack, &lot.ends.items[first], &lot.missed.items[first]) ||
		    !count_contexts(*stack, &lot.contexts, first_context))
			tally->failed = true;
		first += stack->entries;
		first_context += stack->contexts;
	}
}

/* False if memory ran out for an earlier lot. */
static bool swap(struct branch_tally *tally)
{
	task_wait(&tally->task);

	struct branch_lot counted = tally->full;

	counted.stacks.count = counted.contexts.count = 0;
	counted.ends.count = counted.missed.count = 0;
	tally->full = tally->filling;
	tally->filling = counted;
	return !tally->failed;
}

struct error *branch_tally_add(struct branch_tally *tally, struct waiting_stack stack,
			       const struct branch_ends *ends, const bool *missed,
			       const struct context_key *contexts)
{
	struct branch_lot *lot = &tally->filling;

	if (lot->ends.count + stack.entries > ENTRIES_AT_ONCE) {
		if (!swap(tally))
			return &error_no_memory;
		if (!task_start(&tally->task, count_full, tally))
			count_full(tally);
	}

	size_t first = lot->ends.count, count = first + stack.entries;

	if (!vector_reserve(&lot->ends, count) || !vector_reserve(&lot->missed, count) ||
	    !vector_reserve(&lot->contexts, lot->contexts.count + stack.contexts) ||
	    !vector_push(&lot->stacks, stack))
		return &error_no_memory;
	memcpy(&lot->ends.items[first], ends, stack.entries * sizeof(*ends));
	memcpy(&lot->missed.items[first], missed, stack.entries * sizeof(*missed));
	lot->ends.count = lot->missed.count = count;
	if (stack.contexts)
		memcpy(&lot->contexts.items[lot->contexts.count], contexts,
		       stack.contexts * sizeof(*contexts));
	lot->contexts.count += stack.contexts;
	return NULL;
}

struct error *branch_tally_finish(struct branch_tally *tally)
{
	if (swap(tally))
		count_full(tally);
	return tally->failed ? &error_no_memory : NULL;
}

static void lot_deinit(struct branch_lot *lot)
{
	vector_deinit(&lot->stacks);
	vector_deinit(&lot->ends);
	vector_deinit(&lot->missed);
	vector_deinit(&lot->contexts);
}

void branch_tally_deinit(struct branch_tally *tally)
{
	task_wait(&tally->task);
	lot_deinit(&tally->filling);
	lot_deinit(&tally->full);
}
