// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/symbols/object_match.h>
#include <profgen/view/name_coverage.h>

/* Of a side's samples. */
#define FAILING_PERCENT 5
#define DOUBTFUL_PERCENT 0.5
#define MOST_PERCENT 50

void name_coverage_init(struct name_coverage *coverage, const struct call_graph *graph,
			const struct catalog *catalog)
{
	*coverage = (struct name_coverage){};
	table_for_each(stack, &graph->stacks) {
		const struct routine *routine =
			site_routine(graph, site_outermost(graph, stack->key.site));
		const struct object *object = routine_object(graph, routine);
		const char *name = object_lasting_name(object, &coverage->names);
		struct covered_object *row = table_get(&coverage->objects, &name);

		accumulate(&coverage->samples, stack->samples);
		accumulate(&row->samples, stack->samples);
		if (routine->key.linkage_name)
			continue;
		accumulate(&row->nameless, stack->samples);
		row->path = object_path(object);
		row->missing |=
			object->kind == OBJECT_FILE && !catalog_found(catalog, routine->key.object);
	}
}

void name_coverage_deinit(struct name_coverage *coverage)
{
	table_deinit(&coverage->objects);
	string_pool_deinit(&coverage->names);
}

/*
 * Code that is nameless on both sides is one row, and that row is true, though useless if it is
 * most of the work. A binary that only one side has may be the other's under a new name.
 */
static bool misleads(const struct covered_object *ours, double share,
		     const struct name_coverage *other)
{
	table_for_each(theirs, &other->objects)
		if (!strcmp(theirs->key, ours->key))
			return (ours->missing && (!theirs->missing || share > MOST_PERCENT)) ||
			       percent(ours->nameless, ours->samples) >
				       percent(theirs->nameless, theirs->samples) + MOST_PERCENT;
	return ours->missing;
}

static struct error *check_side(const char *side, const struct name_coverage *coverage,
				const struct name_coverage *other)
{
	table_for_each(object, &coverage->objects) {
		double share = percent(object->nameless, coverage->samples);

		if (share < DOUBTFUL_PERCENT || !misleads(object, share, other))
			continue;

		struct error *err = error_failure(
			"%.1f%% of the %s samples have no names, so their functions cannot be compared: %s %s; or compare with --group-by=object",
			share, side, object->path,
			object->missing ?
				"is missing, unreadable or rebuilt. Name the build that ran with --binary" :
				"lacks symbols. Name its debug file's folder with --debug-dir, or for generated code, keep its map");

		if (share >= FAILING_PERCENT)
			return err;
		message_doubt("%s", err->text);
		error_destroy(err);
	}
	return NULL;
}

struct error *name_coverage_compare(const struct name_coverage *old,
				    const struct name_coverage *new)
{
	return check_side("old", old, new) ?: check_side("new", new, old);
}
