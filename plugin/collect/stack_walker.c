// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/stack_walker.h>

void stack_walker_deinit(struct stack_walker *walker)
{
	vector_deinit(&walker->frames);
	vector_deinit(&walker->previous);
}

static bool push(struct stack_walker *walker, struct translator *translator, u64 address,
		 bool is_return)
{
	return vector_push(
		&walker->frames,
		(struct frame_key){ .place = translator_frame(translator, address, is_return),
				    .is_return = is_return });
}

/* The first address of each context is where it was interrupted, and the very first is the IP. */
static bool read_chain(struct stack_walker *walker, struct translator *translator)
{
	const struct sample *sample = translator->sample;
	bool first = true, first_of_context = true;

	for (size_t i = 0; i < sample->chain_length; i++) {
		if (sample->chain[i] >= (u64)PERF_CONTEXT_MAX) {
			first_of_context = true;
			continue;
		}
		if (!first && !push(walker, translator, sample->chain[i], !first_of_context))
			return false;
		first = first_of_context = false;
	}
	return true;
}

/* Successive stacks mostly differ only near the leaf, so the shared part costs no look-ups. */
static bool enter_frames(struct stack_walker *walker, struct counts *counts, u32 *caller)
{
	size_t depth = walker->frames.count;

	*caller = 0;
	for (size_t level = 0; level < depth; level++) {
		struct frame_key key = walker->frames.items[depth - 1 - level];

		key.caller = *caller;
		if (level < walker->previous.count &&
		    !memcmp(counts_frame(counts, walker->previous.items[level]), &key,
			    sizeof(key))) {
			*caller = walker->previous.items[level];
			continue;
		}
		walker->previous.count = level;
		*caller = counts_add_frame(counts, key);
		if (!*caller || !vector_push(&walker->previous, *caller))
			return false;
	}
	return true;
}

struct error *stack_walker_walk(struct stack_walker *walker, struct translator *translator,
				const struct event *event __unused, u32 *caller)
{
	walker->frames.count = 0;
	return read_chain(walker, translator) && enter_frames(walker, translator->counts, caller) ?
		       NULL :
		       &error_no_memory;
}
