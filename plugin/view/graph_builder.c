// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/view/graph_builder.h>

#include "site_namer.h"

#define PREFETCH_LEVELS ((size_t)4)
#define PREFETCH_STEP 2

/*
 * Hits are in order of address, so their callers lie all over the tree. Those of a later hit are
 * fetched one level at a time as it draws near.
 */
static void prefetch_callers(const struct site_namer *namer, const struct hit *hit,
			     const hit_vector *hits)
{
	const struct frame_tree *frames = namer->settings->frames;
	size_t left = vector_last(hits) - hit, ahead = PREFETCH_LEVELS * PREFETCH_STEP;

	for (int level = 0; ahead && ahead <= left; level++, ahead -= PREFETCH_STEP) {
		u32 number = hit[ahead].caller;

		for (int i = 0; i < level && number; i++)
			number = frame_tree_at(frames, number)->caller;
		if (!number)
			continue;
		__builtin_prefetch(frame_tree_at(frames, number));
		__builtin_prefetch(&namer->graph->nodes.items[number]);
	}
}

static void name_callers(struct site_namer *namer, u32 number)
{
	struct node *nodes = namer->graph->nodes.items;

	for (; number && nodes[number].site == NO_SITE; number = nodes[number].caller) {
		const struct frame_key *frame = frame_tree_at(namer->settings->frames, number);

		nodes[number].caller = frame->caller;
		nodes[number].site = site_namer_name(namer, frame->place, frame->is_return);
	}
}

static void add_hit(struct site_namer *namer, size_t index, const struct hit *hit, u64 weight)
{
	struct call_graph *graph = namer->graph;
	struct stack_key key = { .command = hit->command,
				 .caller = hit->caller,
				 .column = index,
				 .thread = hit->thread };

	if (namer->settings->threads_as_commands)
		key.command = call_graph_thread(graph, hit->thread)->label;
	key.site = site_namer_name(namer, hit->ip, false);
	name_callers(namer, hit->caller);

	struct stack *stack = table_get(&graph->stacks, &key);

	accumulate(&stack->samples, hit->samples);
	accumulate(&stack->weight, weight);
	accumulate(&stack->period, hit->period);
}

static void name_threads(struct call_graph *graph, const hit_vector *hits)
{
	struct thread_name {
		struct thread_name_key {
			const char *name;
			u64 thread;
		} key;
		u64 samples;
	};
	TABLE(struct thread_name) names __table = {};

	for (size_t i = 0; i < graph->columns.count; i++)
		vector_for_each(hit, &hits[i]) {
			struct thread_name_key key = { hit->command, hit->thread };
			struct thread_name *name = table_get(&names, &key);

			accumulate(&name->samples, hit->samples);
		}
	table_for_each(name, &names) {
		struct thread *thread = table_get(&graph->threads, &name->key.thread);

		if (!thread->name || name->samples > thread->samples)
			*thread =
				(struct thread){ thread->key, name->key.name, NULL, name->samples };
	}
	table_for_each(thread, &graph->threads) {
		char *label __free = path_format("%d:%s", (int)thread->key, thread->name);

		thread->label = string_pool_add(&graph->strings, label);
	}
}

void call_graph_build(struct call_graph *graph, const hit_vector *hits, struct catalog *catalog,
		      const struct call_graph_settings *settings, struct account *account)
{
	struct site_namer namer __cleanup(site_namer_deinit) = {
		.graph = graph, .catalog = catalog, .account = account, .settings = settings
	};

	while (graph->nodes.count <= frame_tree_size(settings->frames))
		vector_push(&graph->nodes, (struct node){ .site = NO_SITE });
	if (settings->by_thread)
		name_threads(graph, hits);
	for (size_t i = 0; i < graph->columns.count; i++)
		vector_for_each(hit, &hits[i]) {
			prefetch_callers(&namer, hit, &hits[i]);
			add_hit(&namer, i, hit,
				settings->weigh_samples ? hit->samples : hit->period);
		}
	call_graph_sum_columns(graph);
}

void call_graph_name_places(struct call_graph *graph, const u64_vector *places,
			    struct catalog *catalog, struct account *account, u64_vector *sites)
{
	const struct call_graph_settings settings = { .inline_frames = true };
	struct site_namer namer __cleanup(site_namer_deinit) = {
		.graph = graph, .catalog = catalog, .account = account, .settings = &settings
	};

	vector_for_each(place, places)
		vector_push(sites, (u64)site_namer_name(&namer, *place, false));
}
