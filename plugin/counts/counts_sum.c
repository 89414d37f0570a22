// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/counts/counts_sum.h>
#include <profgen/counts/periods.h>

struct adder {
	struct counts *sum;
	const struct counts *term;
	u64 weight;
	u32 *objects, *frames, *paths; /* the term's numbers to those of the sum; 0 if not added */
	struct error *error;	       /* the first */
};

static void adder_deinit(struct adder *adder)
{
	free(adder->objects);
	free(adder->frames);
	free(adder->paths);
}

static u64 weighed(const struct adder *adder, u64 count)
{
	return saturating_multiply(count, adder->weight);
}

static struct error *add_object(struct counts *sum, const struct object *object, u32 *number)
{
	struct object_key key = object->key;

	if (key.path)
		key.path = string_pool_add(&sum->strings, key.path);

	const struct object *known = table_find(&sum->objects, &key);
	enum object_kind kind = known ? max(known->kind, object->kind) : object->kind;
	struct error *err;

	vector_for_each(path, &object->paths)
		if ((err = counts_add_object(sum, kind, *path, key, number)))
			return err;
	sum->objects.items[*number].in_kernel |= object->in_kernel;
	return NULL;
}

static u32 map_object(struct adder *adder, u32 number)
{
	if (number && !adder->objects[number] && !adder->error)
		adder->error = add_object(adder->sum, &adder->term->objects.items[number],
					  &adder->objects[number]);
	return adder->objects[number];
}

static place_t map_place(struct adder *adder, place_t place)
{
	return place_of(map_object(adder, place_object(place)), place);
}

/* A node comes after its parent. */
static void add_nodes(struct adder *adder, const struct reachable *reachable)
{
	for (size_t number = 1; number <= adder->term->frames.count && !adder->error; number++) {
		struct frame_key key = *counts_frame(adder->term, number);

		if (!reachable->frames[number])
			continue;
		key.place = map_place(adder, key.place);
		key.caller = adder->frames[key.caller];
		adder->frames[number] = counts_add_frame(adder->sum, key);
	}
	for (size_t number = 1; number <= adder->term->paths.count && !adder->error; number++) {
		struct path_key key = *counts_path(adder->term, number);

		if (!reachable->paths[number])
			continue;
		key.source = map_place(adder, key.source);
		key.target = map_place(adder, key.target);
		key.newer = adder->paths[key.newer];
		adder->paths[number] = counts_add_path(adder->sum, key);
	}
}

/* Settles a place that two hosts name differently. Their order does not affect the result. */
static struct error *reconcile(struct counts *sum, struct host_name *known,
			       const struct host_name *other)
{
	const struct object *object = &sum->objects.items[place_object(known->key.place)];

	if (object->key.build_id.size) {
		if ((strcmp(other->name, known->name) ?: compare(other->start, known->start)) < 0)
			*known = *other;
		return NULL;
	}
	if (object->kind != OBJECT_ANONYMOUS)
		return error_failure(
			"its %s is another build than that of an earlier file, and has no build ID; "
			"merge the two builds apart, or record with --buildid-mmap",
			object_path(object));
	known->start = place_of(place_object(known->key.place), 0);
	known->name = string_pool_add(&sum->strings, AMBIGUOUS_NAME);
	return NULL;
}

static void add_name(struct adder *adder, const struct host_name *theirs)
{
	struct host_name name = { .key.place = map_place(adder, theirs->key.place),
				  .start = map_place(adder, theirs->start),
				  .name = string_pool_add(&adder->sum->strings, theirs->name) };
	struct host_name *row = table_get(&adder->sum->names, &name.key);

	if (adder->error)
		return;
	if (!row->name)
		*row = name;
	else if (row->name != name.name || row->start != name.start)
		adder->error = reconcile(adder->sum, row, &name);
}

static void add_samples(struct adder *adder, sample_table *sum, const sample_table *term,
			unsigned int needs)
{
	table_for_each(row, term) {
		struct sample_key key = mask_key(adder->term, row->key, needs);

		key.ip = map_place(adder, key.ip);
		if (key.command)
			key.command = string_pool_add(&adder->sum->strings, key.command);
		key.caller = adder->frames[key.caller];
		key.path = adder->paths[key.path];
		sample_table_add(sum, &key, weighed(adder, row->samples),
				 weighed(adder, row->period));
	}
}

static void add_branches(struct adder *adder, struct event *sum, const struct event *term)
{
	table_for_each(row, &term->branches) {
		struct branch_key key = { map_place(adder, row->key.source),
					  map_place(adder, row->key.target), row->key.run, 0,
					  row->key.interruption };
		struct branch_count *ours = table_get(&sum->branches, &key);

		accumulate(&ours->count, weighed(adder, row->count));
		accumulate(&ours->mispredictions, weighed(adder, row->mispredictions));

		struct branch_weight periods = periods_of_branch(term, row);

		periods.all = weighed(adder, periods.all);
		periods.mispredicted = weighed(adder, periods.mispredicted);
		periods_add_to_branch(sum, ours, periods);
	}
}

static void add_contexts(struct adder *adder, struct event *sum, const struct event *term)
{
	table_for_each(row, &term->contexts) {
		struct context_key key = { map_place(adder, row->key.source),
					   map_place(adder, row->key.target),
					   adder->frames[row->key.caller], row->key.run };
		struct context_count *ours = table_get(&sum->contexts, &key);
		u64 periods = weighed(adder, periods_of_context(term, row));

		periods_add_to_context(sum, ours, periods);
		accumulate(&ours->count, weighed(adder, row->count));
	}
}

static void add_totals(struct adder *adder, struct event *sum, const struct event *term)
{
	accumulate(&sum->counted, weighed(adder, term->counted));
	accumulate(&sum->empty_stacks, weighed(adder, term->empty_stacks));
	for (size_t fault = 0; fault < CHAIN_FAULTS; fault++)
		accumulate(&sum->chain_faults[fault], weighed(adder, term->chain_faults[fault]));
	table_for_each(share, &term->shares) {
		struct object_share *ours = event_share(sum, map_object(adder, share->key.object));

		accumulate(&ours->hits, weighed(adder, share->hits));
		accumulate(&ours->branch_stacks, weighed(adder, share->branch_stacks));
		accumulate(&ours->unwound, weighed(adder, share->unwound));
		accumulate(&ours->frameless, weighed(adder, share->frameless));
	}
}

static const char *difference(const struct event *a, const struct event *b)
{
	if (a->type != b->type || a->config != b->config)
		return "stands for another counter";
	if (a->precision != b->precision)
		return "has another precision";
	if ((a->traits ^ b->traits) & EVENT_CALL_CHAIN)
		return "differs in having call chains";
	return (a->traits ^ b->traits) & ~EVENT_CHAINS_UNWOUND ? "differs in its branch stacks" :
								 NULL;
}

static void add_event(struct adder *adder, const struct event *term, unsigned int needs)
{
	size_t before = adder->sum->events.count;
	struct event *sum = counts_add_event(adder->sum, term->name);

	if (adder->sum->events.count > before) {
		sum->traits = term->traits;
		sum->type = term->type;
		sum->precision = term->precision;
		sum->config = term->config;
	}
	sum->traits &= term->traits | ~EVENT_CHAINS_UNWOUND;
	accumulate(&sum->seen, weighed(adder, term->seen));
	if (!needs)
		return;
	if (difference(sum, term)) {
		adder->error = error_failure(
			"its event %s is not that of an earlier file, as it %s; merge them apart, or choose other events with --perf-event",
			term->name, difference(sum, term));
		return;
	}
	if (term->has_period)
		periods_expect(sum, term->period);
	if (term->periods_vary)
		periods_spell_out(sum);
	add_totals(adder, sum, term);
	if (needs & NEED_IPS)
		add_samples(adder, &sum->samples, &term->samples, needs);
	if (needs & NEED_BRANCHES)
		add_branches(adder, sum, term);
	if (needs & NEED_CONTEXTS)
		add_contexts(adder, sum, term);
}

/* Call before adding the events: a sum with no event is empty, so all its losses are known. */
static void add_losses(const struct adder *adder)
{
	struct counts *sum = adder->sum;
	const struct counts *term = adder->term;

	accumulate(&sum->recorded, weighed(adder, term->recorded));
	accumulate(&sum->lost, weighed(adder, term->lost));
	accumulate(&sum->throttles, weighed(adder, term->throttles));
	accumulate(&sum->throttled, weighed(adder, term->throttled));
	sum->knows_lost = term->knows_lost && (sum->knows_lost || !sum->events.count);
	sum->knows_throttles =
		term->knows_throttles && (sum->knows_throttles || !sum->events.count);
}

struct error *counts_add(struct counts *sum, const struct counts *term, u64 weight,
			 struct mask mask)
{
	struct adder adder __cleanup(adder_deinit) = {
		.sum = sum,
		.term = term,
		.weight = weight,
		.objects = memory_calloc(term->objects.count, sizeof(u32)),
		.frames = memory_calloc(term->frames.count + 1, sizeof(u32)),
		.paths = memory_calloc(term->paths.count + 1, sizeof(u32)),
	};
	struct reachable reachable __cleanup(reachable_deinit);
	unsigned int needs = 0;

	reachable_init(&reachable, term, mask);
	vector_for_each(event, &term->events)
		needs |= mask.needs(mask.owner, *event);
	add_losses(&adder);
	add_nodes(&adder, &reachable);
	for (size_t i = 0; needs & NEED_NAMES && i < term->names.count && !adder.error; i++)
		if (reachable.names[i])
			add_name(&adder, &term->names.items[i]);
	vector_for_each(event, &term->events)
		if (!adder.error)
			add_event(&adder, *event, mask.needs(mask.owner, *event));
	return adder.error;
}

bool counts_fit(const struct counts *counts)
{
	u64 samples = 0, periods = 0, branches = 0, contexts = 0;

	vector_for_each(event, &counts->events) {
		accumulate(&samples, (*event)->seen);
		table_for_each(row, &(*event)->samples)
			accumulate(&periods, row->period);
		table_for_each(row, &(*event)->branches)
			accumulate(&branches, row->count);
		table_for_each(row, &(*event)->contexts)
			accumulate(&contexts, row->count);
		vector_for_each(weight, &(*event)->branch_periods)
			if (weight->all > INT64_MAX)
				return false;
		vector_for_each(weight, &(*event)->context_periods)
			if (*weight > INT64_MAX)
				return false;
	}
	return samples <= INT64_MAX && periods <= INT64_MAX && branches <= INT64_MAX &&
	       contexts <= INT64_MAX;
}
