// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/collector.h>
#include <profgen/counts/periods.h>

#define MAX_PATH_BYTES 512
#define SPEC_WRONG_PATH 1

void collector_init(struct collector *collector, struct counts *counts, struct catalog *catalog,
		    evsel_planner *plan, void *owner)
{
	*collector = (struct collector){
		.counts = counts,
		.catalog = catalog,
		.plan = plan,
		.owner = owner,
		.translator.counts = counts,
		.walker.unwinder.catalog = catalog,
	};
}

void collector_deinit(struct collector *collector)
{
	table_for_each(evsel, &collector->evsels) {
		vector_for_each(selector, &evsel->selectors)
			selector_deinit(selector);
		vector_deinit(&evsel->selectors);
		address_cache_deinit(&evsel->addresses);
		branch_counter_deinit(&evsel->branches);
		context_cache_deinit(&evsel->contexts);
	}
	table_deinit(&collector->evsels);
	translator_deinit(&collector->translator);
	stack_walker_deinit(&collector->walker);
	vector_deinit(&collector->retired);
	branch_stack_deinit(&collector->stack);
	context_walker_deinit(&collector->contexts);
}

static u32 branch_traits(u64 filter)
{
	const u64 types = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
			  PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_ABORT_TX |
			  PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_COND |
			  PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;

	if (filter & PERF_SAMPLE_BRANCH_CALL_STACK)
		return EVENT_BRANCHES_ARE_CALL_STACK;
	/* Stacks that perf made from a trace have no filter at all, and are whole. */
	if (filter & types && !(filter & PERF_SAMPLE_BRANCH_ANY))
		return EVENT_BRANCHES_FILTERED;
	return EVENT_BRANCH_STACK;
}

static u32 traits_of(const struct perf_event_attr *attr, u64 parts)
{
	parts |= attr->sample_type;
	return (parts & PERF_SAMPLE_BRANCH_STACK ? branch_traits(attr->branch_sample_type) : 0) |
	       (parts & PERF_SAMPLE_CALLCHAIN ? EVENT_CALL_CHAIN : 0) |
	       (parts & PERF_SAMPLE_STACK_USER ? EVENT_CHAINS_UNWOUND : 0) |
	       (attr->build_id ? EVENT_MAPPINGS_HAVE_BUILD_IDS : 0);
}

struct error *evsel_select(struct evsel *evsel, const char *filter, const char *field,
			   const struct tracing_data *tracing)
{
	struct selection *selection = event_add_selection(evsel->event, filter, field);

	vector_for_each(selector, &evsel->selectors)
		if (selector->selection == selection)
			return NULL;
	vector_push(&evsel->selectors, (struct selector){});
	return selector_init(vector_last(&evsel->selectors), selection, evsel->event, tracing);
}

static struct error *add_evsel(struct collector *collector, struct evsel *evsel, u64 parts)
{
	const struct perf_event_attr *attr = evsel->key.attr;
	struct event *event = evsel->event = counts_add_event(collector->counts, evsel->key.name);

	evsel->addresses.event = evsel->branches.event = evsel->contexts.event = event;
	event->traits |= traits_of(attr, parts);
	event->type = attr->type;
	event->config = attr->config;
	event->precision = attr->precise_ip;
	event->chain_limit = attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH;
	return collector->plan(collector->owner, evsel);
}

struct error *collector_see(struct collector *collector, const char *event,
			    const struct perf_event_attr *attr, u64 parts, bool *wanted)
{
	struct evsel *evsel = collector->evsel;
	struct evsel_key key = { event, attr };
	struct error *err;

	if (!evsel || evsel->key.name != event || evsel->key.attr != attr)
		evsel = collector->evsel = table_get(&collector->evsels, &key);
	if (!evsel->event && (err = add_evsel(collector, evsel, parts)))
		return err;
	evsel->event->seen++;
	*wanted = evsel->needs;
	return NULL;
}

static bool is_instruction(struct code *code, u32 object, place_t place)
{
	return place_object(place) == object &&
	       code_at(code, image_address(code->image, place_offset(place)));
}

static void measure_depth(const struct branch_stack *stack, struct code *code, u32 object)
{
	u32 depth = 0;

	vector_for_each(entry, &stack->entries)
		depth += is_instruction(code, object, entry->key.source) ||
			 is_instruction(code, object, entry->key.target);
	vector_for_each(entry, &stack->entries)
		if (place_object(entry->key.target) == object)
			entry->key.depth = depth;
}

/* The work on a stack that needs the code of an @object that it leads into. */
static void visit_object(struct collector *collector, const struct sample *sample, u32 object)
{
	struct evsel *evsel = collector->evsel;
	struct code *code = catalog_code(collector->catalog, collector->counts, object);

	if (!code)
		return;
	if (evsel->needs & NEED_BRANCH_DEPTH)
		measure_depth(&collector->stack, code, object);
	if (!(evsel->needs & NEED_CONTEXTS))
		return;

	const struct context_sample stacks = { &collector->stack, &collector->walker.frames,
					       collector->walker.top, sample->period };

	context_walker_walk(&collector->contexts, collector->counts, &evsel->contexts,
			    event_share(evsel->event, object), code, &stacks);
}

static void count_branches(struct collector *collector, const struct sample *sample, place_t ip)
{
	struct evsel *evsel = collector->evsel;
	struct branch_stack *stack = &collector->stack;
	bool needs_code = evsel->needs & (NEED_CONTEXTS | NEED_BRANCH_DEPTH);

	evsel->event->empty_stacks += !sample->branch_count;
	/* An empty stack's period counts too. */
	periods_expect(evsel->event, sample->period);
	if (!sample->branch_count)
		return;
	if (!needs_code && address_cache_add(&evsel->addresses, &collector->translator, ip))
		return;
	branch_stack_read(stack, &collector->translator);
	if (needs_code)
		vector_for_each(object, &stack->objects)
			visit_object(collector, sample, *object);
	branch_counter_add(&evsel->branches, stack, sample->period);
}

/*
 * Keeps the newest entries, until they span more code than any skid does, and returns the number of
 * the oldest. The span leaves out the IP, which may have run on after the stack froze. If the event
 * is not counted in the kernel, interrupts are skipped, as the code goes on where it was stopped.
 */
static u32 add_path(struct collector *collector, const struct sample *sample)
{
	const struct evsel *evsel = collector->evsel;
	const struct perf_branch_entry *newer = NULL;
	size_t entries = evsel->needs & NEED_PATH ? MAX_PATH_ENTRIES : 1;
	u64 bytes = 0;
	u32 path = 0;

	for (size_t i = 0; entries && i < sample->branch_count; i++) {
		const struct perf_branch_entry *entry = &sample->branches[i];

		if (kernel_ends(entry) && evsel->key.attr->exclude_kernel && !sample->in_kernel)
			continue;
		if (newer)
			accumulate(&bytes, newer->from - entry->to);
		newer = entry;
		entries--;
		if (bytes > MAX_PATH_BYTES)
			break;

		struct path_key key = {
			.source = translator_place(&collector->translator, entry->from),
			.target = translator_place(&collector->translator, entry->to),
			.newer = path,
			.mispredicted = entry->mispred,
		};

		path = counts_add_path(collector->counts, key);
	}
	return path;
}

static void count_ip(struct collector *collector, const struct sample *sample, place_t ip)
{
	struct event *event = collector->evsel->event;
	unsigned int needs = collector->evsel->needs;
	struct sample_key key = { .ip = ip,
				  .exact = sample->exact,
				  .thread = needs & NEED_THREADS ? sample->thread : 0 };

	if (needs & NEED_NAMES) {
		const char *command = translator_name_ip(&collector->translator, ip);

		if (!collector->command || strcmp(collector->command, command) != 0)
			collector->command = string_pool_add(&collector->counts->strings, command);
		key.command = collector->command;
	}
	if (needs & (NEED_PATH | NEED_LAST_BRANCH) && !sample->exact &&
	    event->traits & EVENT_BRANCH_STACK)
		key.path = add_path(collector, sample);
	if (needs & NEED_CALLERS)
		key.caller = stack_walker_enter(&collector->walker, &collector->translator);

	vector_for_each(selector, &collector->evsel->selectors)
		selector_count(selector, sample, &key);
	sample_batch_add(&collector->samples, &event->samples, &key, sample->period);
}

static struct error *count_sample(struct collector *collector, const struct sample *sample)
{
	const struct evsel *evsel = collector->evsel;
	place_t ip = translator_begin(&collector->translator, sample);
	struct object_share *share = event_share(evsel->event, place_object(ip));

	share->hits++;
	evsel->event->counted++;
	if (evsel->needs & (NEED_CALLERS | NEED_CONTEXTS))
		stack_walker_read(&collector->walker, &collector->translator, evsel->event, ip,
				  evsel->needs & NEED_CONTEXTS);
	if (evsel->needs & NEED_IPS)
		count_ip(collector, sample, ip);
	if (evsel->needs & NEED_BRANCHES)
		count_branches(collector, sample, ip);
	return take(collector->translator.error);
}

static u64 flags_of(const struct perf_branch_entry *entry)
{
	u64 flags;

	memcpy(&flags, (const char *)entry + 2 * sizeof(u64), sizeof(flags));
	return flags;
}

/* AMD's LBR also records branches that were only speculated. Headers before 6.1 lack the field. */
static unsigned int spec_of(u64 flags)
{
	struct {
		u64 : 24, spec : 2;
	} fields;

	memcpy(&fields, &flags, sizeof(fields));
	return fields.spec;
}

static bool may_have_wrong_path(const struct sample *sample)
{
	u64 flags = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < sample->branch_count; i++)
		flags |= flags_of(&sample->branches[i]);
	return spec_of(flags) & SPEC_WRONG_PATH;
}

static struct error *count_retired(struct collector *collector, struct sample sample)
{
	collector->retired.count = 0;
	for (size_t i = 0; i < sample.branch_count; i++)
		if (spec_of(flags_of(&sample.branches[i])) == SPEC_WRONG_PATH)
			collector->evsel->event->wrong_path++;
		else
			vector_push(&collector->retired, sample.branches[i]);
	sample.branches = collector->retired.items;
	sample.branch_count = collector->retired.count;
	return count_sample(collector, &sample);
}

struct error *collector_add(struct collector *collector, const struct sample *sample)
{
	unsigned int needs = collector->evsel->needs;

	if ((needs & NEED_BRANCHES || (needs & (NEED_PATH | NEED_LAST_BRANCH) && !sample->exact)) &&
	    may_have_wrong_path(sample))
		return count_retired(collector, *sample);
	return count_sample(collector, sample);
}

void collector_finish(struct collector *collector)
{
	sample_batch_flush(&collector->samples);
	table_for_each(evsel, &collector->evsels) {
		address_cache_flush(&evsel->addresses);
		branch_counter_flush(&evsel->branches);
		context_cache_deinit(&evsel->contexts);
	}
}
