// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/stack_walker.h>

#define NO_USER_CODE SIZE_MAX
#define CACHE_BITS 13
/* Stands for the address space of frames that are places already, and so hold in every space. */
#define ANY_SPACE UINT64_MAX

/* The number that a frame was given, beneath one caller and under one set of mappings. */
struct cached_frame {
	u64 address, address_space;
	u32 caller, is_return;
	u32 number; /* 0 if the row is empty */
};

void stack_walker_deinit(struct stack_walker *walker)
{
	unwinder_deinit(&walker->unwinder);
	vector_deinit(&walker->frames);
	free(walker->cache);
}

/* Stores the run-time @address in `place`, to be translated later. Room has been reserved. */
static struct frame_key *push(struct frame_key *next, u64 address, bool is_return)
{
	*next = (struct frame_key){ .place = address, .is_return = is_return };
	return next + 1;
}

/*
 * The first address of each context is where it was interrupted. In the sample's own context that
 * stands for the IP, but --user-callchains leaves that context out of a kernel sample's chain.
 */
static struct frame_key *read_chain(struct stack_walker *walker, struct translator *translator,
				    size_t length)
{
	const struct sample *sample = translator->sample;
	const u64 *chain = sample->chain;
	struct frame_key *next = walker->frames.items;
	bool in_kernel = sample->in_kernel, first = true;

	for (size_t i = 0; i < length;) {
		u64 address = chain[i++];

		if (address >= (u64)PERF_CONTEXT_MAX) {
			in_kernel = !context_is_user(address);
			continue;
		}
		/* A precise sample's interrupt can come after the thread has entered the kernel. */
		if (in_kernel && !sample->in_kernel)
			continue;
		if (!first || in_kernel != sample->in_kernel)
			next = push(next, address, false);
		else if (address != sample->ip)
			walker->top = translator_place(translator, address);
		if (!in_kernel)
			walker->user_callers = next - walker->frames.items;
		first = false;
		while (i < length && chain[i] < (u64)PERF_CONTEXT_MAX)
			next = push(next, chain[i++], true);
	}
	return next;
}

/* The branch stack holds the open calls of user code, and replaces that part of a chain. */
static struct frame_key *read_open_calls(struct stack_walker *walker, struct translator *translator)
{
	const struct sample *sample = translator->sample;
	size_t marker = 0;

	while (marker < sample->chain_length && !context_is_user(sample->chain[marker]))
		marker++;

	bool has_user_ip = marker + 1 < sample->chain_length;

	/* A kernel thread meets the calls that the last process left behind. */
	if (sample->in_kernel && sample->chain_length && marker == sample->chain_length)
		return read_chain(walker, translator, marker);

	struct frame_key *next = read_chain(walker, translator, has_user_ip ? marker + 2 : marker);

	if (sample->in_kernel && !has_user_ip)
		next = push(next, sample->branches[0].to, false);
	for (size_t i = 0; i < sample->branch_count; i++)
		if (sample->branches[i].from)
			next = push(next, sample->branches[i].from, false);
	return next;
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

static bool is_in_no_code(struct translator *translator, u64 address)
{
	struct mapping mapping;

	if (translator_place(translator, address))
		return false;
	translator->sample->resolve(translator->sample->context, address, &mapping);
	return !mapping.path;
}

/* Without frame pointers, the kernel can go round a loop in the data. No limit is to blame. */
static bool ends_in_data(struct translator *translator)
{
	const struct sample *sample = translator->sample;
	const u64 *end = sample->chain + sample->chain_length;

	return !(sample->chain_length < 3 || (sample->in_kernel && end[-1] >> 63)) &&
	       is_in_no_code(translator, end[-1]) && is_in_no_code(translator, end[-2]);
}

/* The kernel's limit leaves out the markers. */
static void measure_chain(struct translator *translator, struct event *event)
{
	const struct sample *sample = translator->sample;
	size_t frames = sample->chain_length;

	if (frames < event->chain_limit)
		return;
	for (size_t i = 0; i < sample->chain_length; i++)
		frames -= sample->chain[i] >= (u64)PERF_CONTEXT_MAX;
	event->chains_at_limit += frames == event->chain_limit && !ends_in_data(translator);
	event->chains_past_limit += frames > event->chain_limit;
}

static bool has_open_calls(const struct sample *sample, const struct event *event)
{
	return event->traits & EVENT_BRANCHES_ARE_CALL_STACK && sample->branch_count;
}

/* Lists the frames that the sample records, and does not translate them. */
static void list_frames(struct stack_walker *walker, struct translator *translator,
			struct event *event, place_t ip)
{
	const struct sample *sample = translator->sample;
	frame_vector *frames = &walker->frames;

	frames->count = 0;
	walker->top = ip;
	walker->user_callers = NO_USER_CODE;
	vector_reserve(frames, sample->chain_length + sample->branch_count + 1);
	if (has_open_calls(sample, event)) {
		frames->count = read_open_calls(walker, translator) - frames->items;
		return;
	}
	frames->count = read_chain(walker, translator, sample->chain_length) - frames->items;
	measure_chain(translator, event);
}

void stack_walker_read(struct stack_walker *walker, struct translator *translator,
		       struct event *event, place_t ip, bool needs_places)
{
	const struct sample *sample = translator->sample;

	list_frames(walker, translator, event, ip);
	/* The unwinder works with places too. */
	walker->translated = needs_places || sample->user.kind != USER_STATE_NONE;
	if (!walker->translated)
		return;
	vector_for_each(frame, &walker->frames)
		frame->place = translator_frame(translator, frame->place, frame->is_return);
	if (has_open_calls(sample, event))
		return;
	if (sample->user.kind == USER_STATE_LINK_REGISTER)
		add_skipped_caller(walker, translator, event);
	else if (sample->user.kind != USER_STATE_NONE)
		unwinder_unwind(&walker->unwinder, translator, event, &walker->frames);
}

/* BPF programs and trampolines come and go in the kernel's half with no change of address space. */
static bool lasts_as_mappings_do(const struct counts *counts, u64 address, place_t place)
{
	return !(address >> 63) || counts->objects.items[place_object(place)].kind == OBJECT_KERNEL;
}

static u32 add_frame(struct translator *translator, struct cached_frame frame,
		     struct cached_frame *row)
{
	bool is_place = frame.address_space == ANY_SPACE;
	place_t place = is_place ? frame.address :
				   translator_frame(translator, frame.address, frame.is_return);

	frame.number = counts_add_frame(translator->counts,
					(struct frame_key){ place, frame.caller, frame.is_return });
	if (is_place ||
	    (frame.address_space && lasts_as_mappings_do(translator->counts, frame.address, place)))
		*row = frame;
	return frame.number;
}

/*
 * A row is chosen by the addresses of the frame and its callers, and not by the caller's number, so
 * that no load waits for the one before.
 */
u32 stack_walker_enter(struct stack_walker *walker, struct translator *translator)
{
	if (!walker->cache)
		walker->cache = memory_calloc(1 << CACHE_BITS, sizeof(*walker->cache));

	u64 space = walker->translated ? ANY_SPACE : translator->sample->address_space;
	u64 hash = table_hash(&space, sizeof(space));
	const struct frame_key *frames = walker->frames.items;
	struct cached_frame *cache = walker->cache;
	u32 caller = 0;

	for (size_t i = walker->frames.count; i--;) {
		u64 address = frames[i].place;
		u32 is_return = frames[i].is_return;

		hash = (hash + address) * 0x9e3779b97f4a7c15;

		struct cached_frame *row = &cache[hash >> (64 - CACHE_BITS)];

		if (likely(row->address == address && row->address_space == space &&
			   row->caller == caller && row->is_return == is_return && row->number))
			caller = row->number;
		else
			caller = add_frame(
				translator,
				(struct cached_frame){ address, space, caller, is_return, 0 }, row);
	}
	return caller;
}
