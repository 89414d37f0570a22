// SPDX-License-Identifier: GPL-2.0-only
#include "miss_paths.h"

/* Past the longest skid, a path still shows how often its branches run. */
#define PATH_LENGTH ((size_t)3 * MAX_SKID)
/* Taken branches make about half of all misses, so far more than one path in ten has a flag. */
#define FLAGGED_ONE_IN 10
/* Interrupts and lost entries part a few IPs from their stacks anyway. */
#define APART_ONE_IN 20

static bool has_flag(const struct counts *counts, u32 entry)
{
	while (entry && !counts_path(counts, entry)->mispredicted)
		entry = counts_path(counts, entry)->newer;
	return entry;
}

/* An end of it that lies in generated code has no place. */
static const struct path_key *newest_entry(const struct counts *counts, u32 entry)
{
	while (counts_path(counts, entry)->newer)
		entry = counts_path(counts, entry)->newer;
	return counts_path(counts, entry);
}

void miss_paths_classify(struct branch_path *path, const sample_table *samples,
			 struct stack_traits *traits)
{
	u64 flagged = 0;

	*traits = (struct stack_traits){};
	table_for_each(row, samples) {
		if (row->key.exact || !row->key.path)
			continue;
		branch_path_follow(path, &row->key, 0);
		accumulate(&traits->samples, row->samples);
		if (!path->steps_to_ip && newest_entry(path->counts, row->key.path)->target)
			accumulate(&traits->apart, row->samples);
		accumulate(&flagged, has_flag(path->counts, row->key.path) ? row->samples : 0);
	}
	traits->has_flags = flagged > traits->samples / FLAGGED_ONE_IN;
	traits->frozen = traits->apart > traits->samples / APART_ONE_IN;
}

static u32 edge_of_step(struct miss_fit *fit, struct branch_path *path,
			const struct path_step *step)
{
	struct branch_edge_key key = { step->last, path->blocks.items[step->block].end };

	if (step->entry)
		key.target = counts_path(path->counts, step->entry)->target;
	return branch_graph_edge(&fit->graph, path, key, step->kind, !step->entry);
}

/*
 * A frozen stack stopped somewhere in the straight run after its newest entry. Each block of that
 * is a stop, and each branch that the run may have fallen through is a candidate.
 */
static void add_run(struct miss_fit *fit, struct branch_path *path, place_t ip)
{
	struct candidate run[MAX_SKID] = {};
	struct stop stop = { .chance = 1 };
	size_t count = 0;

	run->edge = edge_of_step(fit, path, &path->steps.items[path->steps_to_ip]);
	for (;;) {
		place_t start = fit->graph.edges.items[run[count].edge].key.target;

		stop.route = branch_graph_route(&fit->graph, path, run[count].edge, ip);

		const struct path_block *block = branch_path_block(path, start);

		stop.first = stop.end;
		stop.end += block->count ?: USUAL_BLOCK_LENGTH;

		u16 at = path->length_to_ip;

		miss_fit_add_stop(fit, stop);
		if (path->steps_to_ip == count + 1)
			miss_fit_add_stop(fit, (struct stop){ at, at + 1, AT_IP, 1 });
		if (block->kind != INSN_CONDITIONAL || stop.end >= MAX_SKID)
			break;
		run[++count].distance = -stop.end;
		run[count].edge = branch_graph_edge(
			&fit->graph, path, (struct branch_edge_key){ block->last, block->end },
			block->kind, true);
	}
	for (; count; count--)
		miss_fit_add_candidate(fit, run[count]);
}

/* Conditional and indirect branches stay even if they are known to have hit, as history. */
static bool is_candidate(u8 kind, bool has_flags)
{
	return kind == INSN_CONDITIONAL || kind == INSN_INDIRECT_JUMP ||
	       kind == INSN_INDIRECT_CALL || (kind == INSN_RETURN && !has_flags);
}

bool miss_paths_add(struct miss_fit *fit, struct branch_path *path,
		    const struct stack_traits *traits, const struct sample_count *row)
{
	branch_path_follow(path, &row->key, PATH_LENGTH);

	bool frozen = traits->frozen || !path->steps_to_ip;
	size_t older = 0; /* entries so far, but for the newest */
	int distance = frozen ? 0 : -(int)path->length_to_ip;

	if (path->steps.count <= path->steps_to_ip ||
	    !newest_entry(path->counts, row->key.path)->source)
		return false;
	miss_fit_open(fit, row);
	if (!frozen)
		miss_fit_add_stop(fit, (struct stop){ -distance, 1 - distance, AT_IP, 1 });
	else
		add_run(fit, path, row->key.ip);
	for (size_t i = frozen ? path->steps_to_ip : 0; i < path->steps.count; i++) {
		const struct path_step *step = &path->steps.items[i];
		struct candidate candidate = {
			.distance = distance,
			.flagged =
				step->entry && counts_path(path->counts, step->entry)->mispredicted,
		};

		older += step->entry && i > path->steps_to_ip;
		/* The sampled miss itself selects the newest range of a frozen stack. */
		candidate.chance = !frozen || older ? 1.0F : 0.0F;
		distance += (int)step->length;
		if (!step->entry && step->kind != INSN_CONDITIONAL)
			continue;
		candidate.edge = edge_of_step(fit, path, step);
		branch_graph_pass(&fit->graph, candidate.edge, (double)row->samples,
				  candidate.flagged);
		if (candidate.flagged || is_candidate(step->kind, traits->has_flags))
			miss_fit_add_candidate(fit, candidate);
	}
	return true;
}
