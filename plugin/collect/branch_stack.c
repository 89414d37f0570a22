// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/branch_stack.h>

void branch_stack_list_object(struct branch_stack *stack, u32 object)
{
	for (size_t i = 0; i < stack->objects.count; i++)
		if (stack->objects.items[i] == object)
			return;
	vector_push(&stack->objects, object);
}

void branch_stack_begin(struct branch_stack *stack, const struct sample *sample)
{
	stack->entries.count = stack->objects.count = 0;
	vector_reserve(&stack->entries, sample->branch_count);
}

void branch_stack_translate(struct branch_stack *stack, struct translator *translator)
{
	const struct sample *sample = translator->sample;

	for (; stack->entries.count < sample->branch_count; stack->entries.count++) {
		const struct perf_branch_entry *entry = &sample->branches[stack->entries.count];
		place_t source = translator_place(translator, entry->from);
		place_t target = translator_place(translator, entry->to);

		prefetch_after(entry);
		stack->entries.items[stack->entries.count] =
			(struct branch_entry){ source, target, .missed = entry->mispred,
					       .kernel_ends = kernel_ends(entry) };
		branch_stack_list_object(stack, place_object(target));
	}
}

void branch_stack_deinit(struct branch_stack *stack)
{
	vector_deinit(&stack->objects);
	vector_deinit(&stack->entries);
}
