// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/stack_walker.h>

#define NO_USER_CODE SIZE_MAX

void stack_walker_deinit(struct stack_walker *walker)
{
	unwinder_deinit(&walker->unwinder);
	vector_deinit(&walker->frames);
	vector_deinit(&walker->previous);
}

static void push(struct stack_walker *walker, struct translator *translator, u64 address,
		 bool is_return)
{
	vector_push(&walker->frames,
		    (struct frame_key){ .place = translator_frame(translator, address, is_return),
					.is_return = is_return });
}

/*
 * The first address of each context is where it was interrupted. In the sample's own context that
 * stands for the IP, but --user-callchains leaves that context out of a kernel sample's chain.
 */
static void read_chain(struct stack_walker *walker, struct translator *translator, size_t length)
{
	const struct sample *sample = translator->sample;
	bool in_kernel = sample->in_kernel, first = true, first_of_context = true;

	for (size_t i = 0; i < length; i++) {
		if (sample->chain[i] >= (u64)PERF_CONTEXT_MAX) {
			in_kernel = !context_is_user(sample->chain[i]);
			first_of_context = true;
			continue;
		}
		/* A precise sample's interrupt can come after the thread has entered the kernel. */
		if (in_kernel && !sample->in_kernel)
			continue;

		bool is_ip = first && in_kernel == sample->in_kernel;

		if (is_ip && sample->chain[i] != sample->ip)
			walker->top = translator_place(translator, sample->chain[i]);
		if (!is_ip)
			push(walker, translator, sample->chain[i], !first_of_context);
		if (first_of_context && !in_kernel)
			walker->user_callers = walker->frames.count;
		first = first_of_context = false;
	}
}

/* The branch stack holds the open calls of user code, and replaces that part of a chain. */
static void read_open_calls(struct stack_walker *walker, struct translator *translator)
{
	const struct sample *sample = translator->sample;
	size_t marker = 0;

	while (marker < sample->chain_length && !context_is_user(sample->chain[marker]))
		marker++;

	bool has_user_ip = marker + 1 < sample->chain_length;

	/* A kernel thread meets the calls that the last process left behind. */
	if (sample->in_kernel && sample->chain_length && marker == sample->chain_length) {
		read_chain(walker, translator, marker);
		return;
	}
	read_chain(walker, translator, has_user_ip ? marker + 2 : marker);
	if (sample->in_kernel && !has_user_ip)
		push(walker, translator, sample->branches[0].to, false);
	for (size_t i = 0; i < sample->branch_count; i++)
		if (sample->branches[i].from)
			push(walker, translator, sample->branches[i].from, false);
}

/* Successive stacks mostly differ only near the leaf, so the shared part costs no look-ups. */
u32 stack_walker_enter(struct stack_walker *walker, struct counts *counts)
{
	size_t depth = walker->frames.count;
	u32 caller = 0;

	for (size_t level = 0; level < depth; level++) {
		struct frame_key key = walker->frames.items[depth - 1 - level];

		key.caller = caller;
		if (level < walker->previous.count &&
		    !memcmp(counts_frame(counts, walker->previous.items[level]), &key,
			    sizeof(key))) {
			caller = walker->previous.items[level];
			continue;
		}
		walker->previous.count = level;
		caller = counts_add_frame(counts, key);
		if (!caller || !vector_push(&walker->previous, caller))
			return 0;
	}
	return caller;
}

static void add_skipped_caller(struct stack_walker *walker, struct translator *translator,
			       struct event *event)
{
	frame_vector *frames = &walker->frames;
	size_t at = walker->user_callers;
	struct frame_key skipped = { .is_return = true };

	if (at == NO_USER_CODE)
		return;

	skipped.place = unwinder_find_skipped(&walker->unwinder, translator, event,
					      at ? frames->items[at - 1].place : walker->top,
					      at < frames->count ? frames->items[at].place : 0);
	if (skipped.place)
		vector_insert(frames, at, skipped);
}

/* The kernel's limit leaves out the markers. */
static void measure_chain(const struct sample *sample, struct event *event)
{
	size_t frames = sample->chain_length;

	if (frames < event->chain_limit)
		return;
	for (size_t i = 0; i < sample->chain_length; i++)
		frames -= sample->chain[i] >= (u64)PERF_CONTEXT_MAX;
	event->chains_at_limit += frames == event->chain_limit;
	event->chains_past_limit += frames > event->chain_limit;
}

void stack_walker_read(struct stack_walker *walker, struct translator *translator,
		       struct event *event, place_t ip)
{
	const struct sample *sample = translator->sample;

	walker->frames.count = 0;
	walker->top = ip;
	walker->user_callers = NO_USER_CODE;
	if (event->traits & EVENT_BRANCHES_ARE_CALL_STACK && sample->branch_count) {
		read_open_calls(walker, translator);
		return;
	}
	read_chain(walker, translator, sample->chain_length);
	measure_chain(sample, event);
	if (sample->user.kind == USER_STATE_LINK_REGISTER)
		add_skipped_caller(walker, translator, event);
	else if (sample->user.kind != USER_STATE_NONE)
		unwinder_unwind(&walker->unwinder, translator, event, &walker->frames);
}
