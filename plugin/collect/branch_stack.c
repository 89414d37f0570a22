// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/branch_stack.h>

void branch_stack_deinit(struct branch_stack *stack)
{
	vector_deinit(&stack->objects);
	vector_deinit(&stack->entries);
}

static void list_object(struct branch_stack *stack, u32 object)
{
	vector_for_each(listed, &stack->objects)
		if (*listed == object)
			return;
	vector_push(&stack->objects, object);
}

/*
 * The run after entry @index ends at the source of the next newer one. As in llvm-profgen, entries
 * that do not touch the object, such as those of an interrupt, are passed over.
 */
static u32 run_after(const struct branch_entry *entries, size_t index)
{
	place_t source = entries[index].key.source, target = entries[index].key.target;

	while (index--) {
		place_t next = entries[index].key.source;

		if (is_plain_run(target, next))
			return next - target;
		if (place_object(next) == place_object(target))
			return next == source && entries[index].key.target == target ?
				       RUN_REPEATED :
				       RUN_BROKEN;
		if (place_object(entries[index].key.target) == place_object(target))
			break;
	}
	return RUN_UNKNOWN;
}

/* BOLT leaves out every entry that touches the kernel, and joins the neighbours. */
static u16 interruption_of(const struct branch_entry *entries, size_t index, u32 run)
{
	place_t target = entries[index].key.target;
	u32 whole = RUN_UNKNOWN;

	if (entries[index].kernel_ends)
		return entries[index].kernel_ends == 1 ? INTERRUPTION_CROSSES : INTERRUPTION_NONE;
	while (index && entries[index - 1].kernel_ends)
		index--;
	if (index && place_object(entries[index - 1].key.source) == place_object(target) &&
	    entries[index - 1].key.source - target <= UINT16_MAX - INTERRUPTION_RUN)
		whole = entries[index - 1].key.source - target;
	if (whole == run || !target)
		return INTERRUPTION_NONE;
	return whole == RUN_UNKNOWN ? INTERRUPTION_RUN_UNKNOWN : INTERRUPTION_RUN + whole;
}

/* Reads any one entry. The newer ones have been read. */
static void read_entry(struct branch_stack *stack, struct translator *translator, size_t index)
{
	const struct perf_branch_entry *recorded = &translator->sample->branches[index];
	struct branch_entry *entries = stack->entries.items, *entry = &entries[index];

	*entry = (struct branch_entry){ .missed = recorded->mispred,
					.kernel_ends = kernel_ends(recorded) };
	entry->key.source = translator_place(translator, recorded->from);
	entry->key.target = translator_place(translator, recorded->to);
	entry->key.run = run_after(entries, index);
	if (entry->kernel_ends || (index && entry[-1].kernel_ends))
		entry->key.interruption = interruption_of(entries, index, entry->key.run);
	list_object(stack, place_object(entry->key.target));
}

/*
 * Most entries lead into the mapping of the next newer one's source, where an addition translates
 * them. Reads such entries from @index on, and returns the index of the first other.
 */
static size_t read_plain(struct branch_stack *stack, struct translator *translator, size_t index)
{
	const struct perf_branch_entry *recorded = translator->sample->branches;
	struct branch_entry *entries = stack->entries.items;
	size_t unlisted = index, count = stack->entries.count;
	u64 next = recorded[index - 1].from;
	struct known_map map = translator_map(translator, next);

	if (!map.size || entries[index - 1].kernel_ends)
		return index;
	for (; index < count; index++) {
		u64 from = recorded[index].from, to = recorded[index].to;
		place_t target = known_map_place(&map, to);

		if (unlikely(to < map.start || to > next))
			break;
		if (unlikely(!known_map_holds(&map, from))) {
			list_object(stack, place_object(target));
			unlisted = index + 1;
			map = translator_map(translator, from);
			if (!map.size)
				break;
		}
		prefetch_after(&recorded[index]);
		entries[index] = (struct branch_entry){
			{ known_map_place(&map, from), target, .run = next - to },
			.missed = recorded[index].mispred,
		};
		next = from;
	}
	if (index > unlisted)
		list_object(stack, place_object(map.place));
	return index;
}

void branch_stack_read(struct branch_stack *stack, struct translator *translator)
{
	size_t count = translator->sample->branch_count;

	vector_reserve(&stack->entries, count);
	stack->entries.count = count;
	stack->objects.count = 0;
	for (size_t index = 0; index < count; index = read_plain(stack, translator, index + 1))
		read_entry(stack, translator, index);
}
