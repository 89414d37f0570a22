// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/graph_builder.h>

#include "site_namer.h"

static struct error *name_callers(struct site_namer *namer, u32 number)
{
	struct node *nodes = namer->graph->nodes.items;
	struct error *err;

	for (; number && nodes[number].site == NO_SITE; number = nodes[number].caller) {
		const struct frame_key *frame = frame_tree_at(namer->settings->frames, number);

		nodes[number].caller = frame->caller;
		if ((err = site_namer_name(namer, frame->place, frame->is_return,
					   &nodes[number].site)))
			return err;
	}
	return NULL;
}

static struct error *add_hit(struct site_namer *namer, size_t index, const struct hit *hit,
			     u64 weight)
{
	struct call_graph *graph = namer->graph;
	struct column *column = &graph->columns.items[index];
	struct stack_key key = { .command = hit->command, .caller = hit->caller, .column = index };
	struct error *err;

	if ((err = site_namer_name(namer, hit->ip, false, &key.site)) ||
	    (err = name_callers(namer, hit->caller)))
		return err;

	struct stack *stack = table_get(&graph->stacks, &key);

	if (!stack)
		return &error_no_memory;
	accumulate(&stack->samples, hit->samples);
	accumulate(&stack->weight, weight);
	accumulate(&column->samples, hit->samples);
	accumulate(&column->period, hit->period);
	accumulate(&column->weight, weight);
	column->has_callers |= hit->caller != 0;
	if (!hit->caller ||
	    !place_object(frame_tree_at(namer->settings->frames, hit->caller)->place))
		accumulate(&column->callerless, hit->samples);
	return NULL;
}

struct error *call_graph_build(struct call_graph *graph, const hit_vector *hits,
			       struct catalog *catalog, const struct call_graph_settings *settings,
			       struct account *account)
{
	struct site_namer namer __cleanup(site_namer_deinit) = {
		.graph = graph, .catalog = catalog, .account = account, .settings = settings
	};
	struct error *err;

	while (graph->nodes.count <= frame_tree_size(settings->frames))
		if (!vector_push(&graph->nodes, (struct node){ .site = NO_SITE }))
			return &error_no_memory;
	for (size_t i = 0; i < graph->columns.count; i++)
		vector_for_each(hit, &hits[i])
			if ((err = add_hit(&namer, i, hit,
					   settings->weigh_samples ? hit->samples : hit->period)))
				return err;
	return NULL;
}
