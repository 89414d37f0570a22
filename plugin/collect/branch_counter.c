// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/branch_counter.h>
#include <profgen/counts/periods.h>

/* Enough work to be worth a thread. */
#define ENTRIES_AT_ONCE 65536

/*
 * The run after entry @index ends at the source of the next newer one. As in llvm-profgen, entries
 * that do not touch the object, such as those of an interrupt, are passed over.
 */
static __always_inline u32 run_after(const struct branch_entry *entries, size_t index)
{
	place_t source = entries[index].source, target = entries[index].target;

	while (index--) {
		place_t next = entries[index].source;

		if (likely(next - target < RUN_REPEATED &&
			   place_object(next) == place_object(target)))
			return next - target;
		if (place_object(next) == place_object(target))
			return next == source && entries[index].target == target ? RUN_REPEATED :
										   RUN_BROKEN;
		if (place_object(entries[index].target) == place_object(target))
			break;
	}
	return RUN_UNKNOWN;
}

/* BOLT leaves out every entry that touches the kernel, and joins the neighbours. */
static u16 interruption_of(const struct branch_entry *entries, size_t index, u32 run)
{
	place_t target = entries[index].target;
	u32 whole = RUN_UNKNOWN;

	if (entries[index].kernel_ends)
		return entries[index].kernel_ends == 1 ? INTERRUPTION_CROSSES : INTERRUPTION_NONE;
	while (index && entries[index - 1].kernel_ends)
		index--;
	if (index && place_object(entries[index - 1].source) == place_object(target) &&
	    entries[index - 1].source - target <= UINT16_MAX - INTERRUPTION_RUN)
		whole = entries[index - 1].source - target;
	if (whole == run || !target)
		return INTERRUPTION_NONE;
	return whole == RUN_UNKNOWN ? INTERRUPTION_RUN_UNKNOWN : INTERRUPTION_RUN + whole;
}

static __always_inline bool count_stack(struct event *event, const struct branch_entry *entries,
					size_t count, const u64 *period)
{
	for (size_t i = 0; i < count; i++) {
		struct branch_key key = { entries[i].source, entries[i].target,
					  run_after(entries, i), .depth = entries[i].depth };

		if (unlikely(entries[i].kernel_ends || (i && entries[i - 1].kernel_ends)))
			key.interruption = interruption_of(entries, i, key.run);

		struct branch_count *row = table_get(&event->branches, &key);

		if (!row)
			return false;
		row->count++;
		row->mispredictions += entries[i].missed;
		if (period &&
		    !periods_add_to_branch(
			    event, row,
			    (struct branch_weight){ *period, *period * entries[i].missed }))
			return false;
	}
	return true;
}

static bool count_contexts(struct event *event, u64 period, const context_keys *keys, size_t at,
			   size_t end)
{
	for (; at < end; at++) {
		struct context_count *row = table_get(&event->contexts, &keys->items[at]);

		if (!row || !periods_add_to_context(event, row, period))
			return false;
		row->count++;
	}
	return true;
}

static void count_full(void *argument)
{
	struct branch_counter *counter = argument;
	/* A copy, as the other thread keeps writing beside it. */
	const struct branch_batch batch = counter->full;
	size_t entry = 0, context = 0;

	vector_for_each(stack, &batch.stacks) {
		struct event *event = stack->event;
		const struct branch_entry *entries = &batch.entries.items[entry];
		size_t count = stack->entries_end - entry;

		/* Two copies of the loop, so that a fixed period costs it nothing. */
		if (memory_ran_out() || !periods_expect(event, stack->period) ||
		    !(event->periods_vary ? count_stack(event, entries, count, &stack->period) :
					    count_stack(event, entries, count, NULL)) ||
		    !count_contexts(event, stack->period, &batch.contexts, context,
				    stack->contexts_end))
			return;
		entry = stack->entries_end;
		context = stack->contexts_end;
	}
}

static void swap(struct branch_counter *counter)
{
	task_wait(&counter->task);

	struct branch_batch counted = counter->full;

	counted.stacks.count = counted.entries.count = counted.contexts.count = 0;
	counter->full = counter->filling;
	counter->filling = counted;
}

bool branch_counter_open(struct branch_counter *counter, struct branch_stack *stack)
{
	struct branch_batch *batch = &counter->filling;

	if (batch->entries.count + stack->count > ENTRIES_AT_ONCE ||
	    batch->stacks.count == ENTRIES_AT_ONCE) {
		swap(counter);
		if (!task_start(&counter->task, count_full, counter))
			count_full(counter);
	}
	if (!vector_reserve(&batch->entries, batch->entries.count + stack->count + 1) ||
	    !vector_reserve(&batch->stacks, batch->stacks.count + 1))
		return false;
	stack->items = &batch->entries.items[batch->entries.count];
	return true;
}

void branch_counter_close(struct branch_counter *counter, struct event *event, u64 period,
			  const struct branch_stack *stack)
{
	struct branch_batch *batch = &counter->filling;

	batch->entries.count += stack->count;
	batch->stacks.items[batch->stacks.count++] =
		(struct waiting_stack){ event, period, batch->entries.count,
					batch->contexts.count };
}

void branch_counter_finish(struct branch_counter *counter)
{
	swap(counter);
	count_full(counter);
}

static void batch_deinit(struct branch_batch *batch)
{
	vector_deinit(&batch->stacks);
	vector_deinit(&batch->entries);
	vector_deinit(&batch->contexts);
}

void branch_counter_deinit(struct branch_counter *counter)
{
	task_wait(&counter->task);
	batch_deinit(&counter->filling);
	batch_deinit(&counter->full);
}
