// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moved lines mostly land on other lines that have code, so a line's being there proves little.
 * Calls tell more. As in LLVM's stale profile matching, a line shares the fate of the last call.
 */
#include <profgen/check/staleness.h>

/* Code that moved further has hardly a line left in its old place. */
#define MAX_SHIFT 32

struct point_span {
	const struct outline_point *items;
	size_t count;
};

struct callee_of_function {
	struct callee_key {
		u64 function, callee;
	} key;
};

struct comparison {
	const struct outline *profile, *build;
	/* Those called on a line where the profile has no such call. */
	TABLE(struct callee_of_function) moved;
};

enum call_verdict {
	CALL_UNKNOWN, /* the optimiser may have removed it */
	CALL_FITS,
	CALL_MOVED,
};

static int point_order(const void *left, const void *right)
{
	const struct outline_key *a = left, *b = right;

	return first_of(compare(a->function, b->function), compare(a->offset, b->offset),
			compare(a->callee, b->callee));
}

static enum call_verdict judge_call(const struct comparison *comparison, struct outline_key key)
{
	struct callee_key callee = { key.function, key.callee };

	if (outline_has(comparison->build, key))
		return CALL_FITS;
	if (table_find(&comparison->moved, &callee))
		return CALL_MOVED;
	key.callee = ANY_CALLEE;
	return outline_has(comparison->build, key) ? CALL_FITS : CALL_UNKNOWN;
}

/* Not the declaration, which is always there, nor line 0, whose offset is negative. */
static bool is_in_body(const struct outline_point *point)
{
	return point->key.offset && point->key.offset <= INT16_MAX;
}

static size_t lines_found(const struct outline *build, struct point_span points, int shift)
{
	size_t found = 0;

	vector_for_each(point, &points)
		found += point->key.callee == NO_CALL && is_in_body(point) &&
			 outline_has(build,
				     (struct outline_key){ point->key.function,
							   point->key.offset + shift, NO_CALL });
	return found;
}

/* Whether the lines as a whole fit better elsewhere. */
static bool is_shifted(const struct outline *build, struct point_span points)
{
	size_t in_place = lines_found(build, points, 0);

	for (int shift = -MAX_SHIFT; shift <= MAX_SHIFT; shift++)
		if (lines_found(build, points, shift) > in_place + in_place / 16)
			return true;
	return false;
}

/* A line of the profile, with the calls on it. */
static struct point_span line_at(const struct outline_point *first, struct point_span points)
{
	struct point_span line = { first, 1 };

	while (first + line.count < points.items + points.count &&
	       first[line.count].key.offset == first->key.offset)
		line.count++;
	return line;
}

/* That of its calls. One that fits is enough. */
static enum call_verdict judge_line(const struct comparison *comparison, struct point_span line)
{
	enum call_verdict best = CALL_UNKNOWN;

	vector_for_each(call, &line)
		if (call->key.callee != NO_CALL && best != CALL_FITS)
			best = judge_call(comparison, call->key) ?: best;
	return best;
}

/* A call that cannot be found anywhere, as an indirect one, shares the fate of its line. */
static void count_call_sites(const struct comparison *comparison, struct point_span line,
			     bool line_moved, struct stale_function *function)
{
	vector_for_each(call, &line) {
		if (call->key.callee == NO_CALL)
			continue;

		enum call_verdict verdict = judge_call(comparison, call->key);

		function->calls += call->sites;
		if (verdict ? verdict == CALL_MOVED : line_moved)
			function->stale_calls += call->sites;
	}
}

static void compare_lines(const struct comparison *comparison, struct point_span points,
			  struct stale_function *function)
{
	bool moved = is_shifted(comparison->build, points);

	vector_for_each(point, &points) {
		if (point->key.offset > INT16_MAX ||
		    (point > points.items && point->key.offset == point[-1].key.offset))
			continue;

		struct point_span line = line_at(point, points);
		enum call_verdict verdict = judge_line(comparison, line);

		moved = verdict ? verdict == CALL_MOVED : moved;
		count_call_sites(comparison, line, moved, function);
		if (point->key.callee == NO_CALL && is_in_body(point) &&
		    (moved || !outline_has(comparison->build, point->key)))
			accumulate(&function->stale_weight, point->samples);
	}
}

static struct stale_function compare_function(const struct comparison *comparison,
					      struct point_span points)
{
	u64 guid = points.items->key.function;
	const struct outline_function *old = table_find(&comparison->profile->functions, &guid);
	const struct outline_function *now = table_find(&comparison->build->functions, &guid);
	struct stale_function function = { .name = now ? now->name :
						   old ? old->name :
							 NULL,
					   .guid = guid };

	vector_for_each(point, &points)
		accumulate(&function.weight, point->samples);
	if (now && !comparison->profile->by_probes) {
		compare_lines(comparison, points, &function);
	} else if (!now || (old && old->has_checksum && old->checksum != now->checksum)) {
		function.misfit = now ? MISFIT_CHECKSUM : MISFIT_GONE;
		if (!now && table_find(&comparison->build->undescribed, &guid))
			function.misfit = MISFIT_UNDESCRIBED;
		function.stale_weight = function.weight;
	}
	return function;
}

static int stale_order(const void *left, const void *right)
{
	const struct stale_function *a = left, *b = right;

	return compare(b->stale_weight, a->stale_weight) ?: compare(a->guid, b->guid);
}

void staleness_find(struct staleness *staleness, struct outline *profile,
		    const struct outline *build)
{
	struct comparison comparison = { .profile = profile, .build = build };

	table_sort(&profile->points, point_order);
	table_for_each(point, &build->points)
		if (point->key.callee > ANY_CALLEE && !outline_has(profile, point->key))
			table_get(&comparison.moved,
				  &((struct callee_key){ point->key.function, point->key.callee }));
	for (size_t first = 0, end = 0; first < profile->points.count; first = end) {
		const struct outline_point *points = profile->points.items;

		while (end < profile->points.count &&
		       points[end].key.function == points[first].key.function)
			end++;

		struct stale_function function = compare_function(
			&comparison, (struct point_span){ points + first, end - first });

		accumulate(&staleness->weight, function.weight);
		accumulate(&staleness->stale_weight, function.stale_weight);
		if (function.misfit == MISFIT_UNDESCRIBED)
			accumulate(&staleness->undescribed_weight, function.weight);
		staleness->calls += function.calls;
		staleness->stale_calls += function.stale_calls;
		staleness->profiled += function.weight > 0;
		if (function.stale_weight)
			vector_push(&staleness->functions, function);
	}
	vector_sort(&staleness->functions, stale_order);
	table_deinit(&comparison.moved);
}
