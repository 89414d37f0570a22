// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/binary/cold_parts.h>
#include <profgen/counts/mask.h>
#include <profgen/skid/skid.h>

#include "apportion.h"
#include "backtrack.h"
#include "miss_guess.h"
#include "miss_paths.h"

/* Smaller shares of a sample are not worth a frame or a hit. */
#define LEAST_SHARE 1e-4
/* The skid is taken to outrun MAX_SKID if this share of enough samples is in its last eighth. */
#define TAIL_SHARE 0.07
#define ENOUGH_SAMPLES 1000

struct correction {
	struct skid_plan plan;
	struct branch_path path;
	struct apportioner apportioner;
	struct miss_fit fit;
	struct stack_traits stacks;
	VECTOR(const struct sample_count *) pathless;
	/* Moved samples that fit no one branch more likely than not, with a path and without. */
	u64 shared, shared_pathless;
	u64 moot; /* samples that were left because no move would show */
	bool hides_addresses;
	bool outruns_limit;
};

static void correction_deinit(struct correction *correction)
{
	branch_path_deinit(&correction->path);
	apportioner_deinit(&correction->apportioner);
	miss_fit_deinit(&correction->fit);
	vector_deinit(&correction->pathless);
}

struct skid_plan skid_plan_for(const struct skid_settings *settings, const struct event *event)
{
	struct skid_plan plan = { .kind = settings->kind ?: event_kind_of(event) };

	if (plan.kind == KIND_EXACT || !settings->distance)
		return plan;
	if (settings->distance != SKID_AUTO || plan.kind == KIND_TIME) {
		plan.method = SKID_FIXED;
		plan.distance = settings->distance == SKID_AUTO ? 1 : settings->distance;
	} else if (plan.kind == KIND_BRANCH_MISS) {
		plan.method = SKID_TO_BRANCH;
	}
	return plan;
}

bool event_measures_execution(const struct skid_settings *settings, const struct event *event)
{
	return skid_plan_for(settings, event).kind == KIND_TIME || event_counts_instructions(event);
}

unsigned int skid_needs(const struct skid_settings *settings, const struct event *event)
{
	struct skid_plan plan = skid_plan_for(settings, event);

	if (plan.method == SKID_STAY)
		return 0;
	return plan.distance == 1 ? NEED_LAST_BRANCH : NEED_PATH;
}

static void move_on_path(struct correction *correction, const struct sample_count *row)
{
	struct branch_path *path = &correction->path;
	size_t distance = correction->plan.distance;

	branch_path_follow(path, &row->key, distance);

	place_t place = branch_path_place(path, distance - 1);

	if (!place) {
		vector_push(&correction->pathless, row);
		return;
	}

	u32 caller =
		branch_path_rewind(path, (long)(distance - path->length_to_ip), row->key.caller);

	apportioner_offer(&correction->apportioner, place, caller, 1);
	apportioner_settle(&correction->apportioner, row);
}

static void find_on_path(struct correction *correction, const struct sample_count *row)
{
	if (!miss_paths_add(&correction->fit, &correction->path, &correction->stacks, row))
		vector_push(&correction->pathless, row);
}

static void settle_miss(struct correction *correction, const struct miss_sample *sample,
			bool on_path)
{
	const struct miss_fit *fit = &correction->fit;
	const struct sample_count *row = sample->row;
	bool rewinds = on_path && row->key.caller;
	u32 newest = row->key.caller;

	if (rewinds) {
		branch_path_follow(&correction->path, &row->key, MAX_SKID);
		newest = branch_path_callers(&correction->path, &row->key);
	}

	struct candidates all = miss_candidates(fit, sample);

	vector_for_each(candidate, &all) {
		place_t branch = fit->graph.edges.items[candidate->edge].key.source;
		u32 caller = newest;

		if (candidate->chance < LEAST_SHARE)
			continue;
		if (rewinds)
			caller = branch_path_rewind(&correction->path, candidate->distance + 1,
						    newest);
		/* A branch in generated code has no place, so its share stays at the IP. */
		apportioner_offer(&correction->apportioner, branch ?: row->key.ip,
				  branch ? caller : row->key.caller, candidate->chance);
	}
	if (apportioner_is_split(&correction->apportioner))
		accumulate(on_path ? &correction->shared : &correction->shared_pathless,
			   row->samples);
	apportioner_settle(&correction->apportioner, row);
}

/* Settles every sample of the fit, and empties it. */
static void settle_misses(struct correction *correction, bool on_paths)
{
	struct miss_fit *fit = &correction->fit;
	double tail = 0;

	if (on_paths)
		miss_guess(fit, correction->stacks.has_flags);
	miss_fit_learn(fit, on_paths);
	vector_for_each(sample, &fit->samples)
		settle_miss(correction, sample, on_paths);
	for (int i = MAX_SKID - MAX_SKID / 8; i < MAX_SKID; i++)
		tail += fit->skid[i];
	if (on_paths && correction->stacks.samples >= ENOUGH_SAMPLES)
		correction->outruns_limit = tail > TAIL_SHARE;
	miss_fit_deinit(fit);
}

static place_t place_of_trace(const struct backtrack *backtrack, const struct trace *trace,
			      const struct image *image, place_t sampled)
{
	return place_of(place_object(sampled),
			image_offset(image, trace_instruction(backtrack, trace)->address));
}

static void find_in_graph(struct correction *correction, struct backtrack *backtrack,
			  const struct image *image, const struct sample_count *row)
{
	miss_fit_open(&correction->fit, row);
	miss_fit_add_stop(&correction->fit, (struct stop){ 0, 1, AT_IP, 1 });
	for (size_t distance = 0; distance < MAX_SKID && backtrack->traces.count; distance++) {
		backtrack_step(backtrack);
		vector_for_each(trace, &backtrack->traces) {
			u8 kind = trace_instruction(backtrack, trace)->kind;

			if (kind != INSN_CONDITIONAL && kind != INSN_INDIRECT_JUMP &&
			    kind != INSN_INDIRECT_CALL)
				continue;

			/* With no path, a target only tells a branch's two sides apart. */
			struct branch_edge_key key = { place_of_trace(backtrack, trace, image,
								      row->key.ip),
						       trace->fell_through };
			struct candidate candidate = { .distance = (int)distance,
						       .chance = (float)trace->chance };

			candidate.edge = branch_graph_edge(&correction->fit.graph, NULL, key, kind,
							   trace->fell_through);
			miss_fit_add_candidate(&correction->fit, candidate);
		}
	}
}

static void move_in_graph(struct correction *correction, struct backtrack *backtrack,
			  const struct image *image, const struct sample_count *row)
{
	vector_for_each(trace, &backtrack->traces) {
		place_t place = place_of_trace(backtrack, trace, image, row->key.ip);
		bool stuck = backtrack->traces.count == 1 && place == row->key.ip;

		if (!stuck)
			apportioner_offer(&correction->apportioner, place, row->key.caller,
					  trace->chance);
	}
	apportioner_settle(&correction->apportioner, row);
}

/*
 * A fixed way back stays within its function, so without source lines it would not show. Settles
 * the @rows of one object that this holds for, and returns how many others are left at the start.
 */
static size_t settle_moot(struct correction *correction, const struct sample_count **rows,
			  size_t count)
{
	if (correction->plan.method != SKID_FIXED || !correction->hides_addresses)
		return count;

	const struct binary *binary = catalog_find(
		correction->path.catalog, correction->path.counts, place_object(rows[0]->key.ip));

	if (!binary || image_has_dwarf(&binary->image) || cold_parts_exist(&binary->image))
		return count;

	struct frame_starts starts = binary->image.frame_starts;
	size_t left = 0;

	for (size_t i = 0; i < count; i++) {
		u64 address = image_address(&binary->image, place_offset(rows[i]->key.ip));

		if (frame_start_holding(&starts, address) == NO_ADDRESS &&
		    !image_symbol(&binary->image, address)) {
			rows[left++] = rows[i];
			continue;
		}
		accumulate(&correction->moot, rows[i]->samples);
		apportioner_settle(&correction->apportioner, rows[i]);
	}
	return left;
}

/* The @rows are all of one object. */
static void follow_graph(struct correction *correction, const struct sample_count *const *rows,
			 size_t count)
{
	bool fixed = correction->plan.method == SKID_FIXED;
	struct backtrack backtrack __cleanup(backtrack_deinit) = {};
	struct sampled_address *sampled __free = memory_calloc(count, sizeof(*sampled));
	struct code *code = catalog_code(correction->path.catalog, correction->path.counts,
					 place_object(rows[0]->key.ip));

	if (!code) {
		for (size_t i = 0; i < count; i++)
			apportioner_settle(&correction->apportioner, rows[i]);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		sampled[i].address = image_address(code->image, place_offset(rows[i]->key.ip));
		sampled[i].samples = rows[i]->samples;
	}
	backtrack_init(&backtrack, fixed ? BACKTRACK_SHARES : BACKTRACK_LIKELIHOODS, code, sampled,
		       count);
	for (size_t i = 0; i < count; i++) {
		/* Rows that differ only in their callers go back the same fixed way. */
		if (!fixed || !i || sampled[i].address != sampled[i - 1].address) {
			backtrack_start(&backtrack, sampled[i].address);
			for (int step = 0; fixed && step < correction->plan.distance; step++)
				backtrack_step(&backtrack);
		}
		(fixed ? move_in_graph : find_in_graph)(correction, &backtrack, code->image,
							rows[i]);
	}
}

static int row_order(const void *left, const void *right)
{
	const struct sample_count *a = *(const struct sample_count *const *)left,
				  *b = *(const struct sample_count *const *)right;

	return compare(a->key.ip, b->key.ip) ?: compare(a, b);
}

static void follow_graphs(struct correction *correction)
{
	size_t count = correction->pathless.count;
	const struct sample_count **rows = correction->pathless.items;

	vector_sort(&correction->pathless, row_order);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count &&
		       place_object(rows[end]->key.ip) == place_object(rows[first]->key.ip))
			end++;

		size_t left = settle_moot(correction, rows + first, end - first);

		if (left)
			follow_graph(correction, rows + first, left);
	}
	settle_misses(correction, false);
}

static void account_for_misses(const struct correction *correction, const struct event *event,
			       u64 left, struct account *account)
{
	const struct stack_traits *stacks = &correction->stacks;
	u64 inexact = saturating_add(correction->apportioner.moved, left);
	u64 shared = saturating_add(correction->shared, correction->shared_pathless);
	u64 unsure = saturating_add(correction->shared_pathless, left);

	if (stacks->samples && !stacks->has_flags)
		account_detail(
			account,
			"its branch stacks flag no misses, so those were inferred from the paths");
	if (stacks->frozen)
		account_detail(
			account,
			"its branch stacks freeze before the IP is taken: %.0f%% do not lead to it",
			percent(stacks->apart, stacks->samples));
	if (shared)
		account_detail(account,
			       "%" PRIu64
			       " (%.0f%%) fit no one branch, and were shared among several",
			       shared, percent(shared, inexact));
	if (correction->outruns_limit)
		message_warning(
			"the skid of %s seems longer than the %d instructions that are followed, so samples may be on the wrong branches; "
			"record an event that this processor samples exactly",
			event->name, MAX_SKID);
	if (unsure > inexact / 2)
		message_warning(
			"%.0f%% of the inexact samples of %s cannot be placed on one branch; "
			"record an event that this processor samples exactly, or %s",
			percent(unsure, inexact), event->name,
			stacks->samples ? "check that the binaries are here" : "add -b");
}

static void account_for_skid(const struct correction *correction, const struct event *event,
			     u64 exact, struct account *account)
{
	const struct apportioner *apportioner = &correction->apportioner;
	u64 left = apportioner->stayed - exact - correction->moot;

	account_detail(account,
		       "skid of %s: %" PRIu64 " exact, %" PRIu64 " moved, %" PRIu64 " left %s",
		       event->name, exact, apportioner->moved, left,
		       left && correction->plan.method == SKID_STAY ? "as recorded" :
								      "for lack of evidence");
	if (correction->moot)
		account_detail(account,
			       "%" PRIu64 " more need no move, as only their function is shown",
			       correction->moot);
	if (correction->plan.method == SKID_TO_BRANCH)
		account_for_misses(correction, event, left, account);
	if ((left || apportioner->moved) && event_is_hardware(event) && event->precision < 2)
		account_note(account,
			     "for exact samples, add :pp to the event, if the processor has that");
}

void skid_correct(struct frame_tree *frames, const struct event *event, const sample_table *samples,
		  struct catalog *catalog, const struct skid_settings *settings, hit_vector *hits,
		  struct account *account)
{
	struct correction correction __cleanup(correction_deinit) = {
		.plan = skid_plan_for(settings, event),
		.path = { .counts = frames->counts, .frames = frames, .catalog = catalog },
		.apportioner.hits = hits,
		.hides_addresses = settings->hides_addresses,
	};
	u64 exact = 0;

	if (correction.plan.method == SKID_TO_BRANCH)
		miss_paths_classify(&correction.path, samples, &correction.stacks);
	table_for_each(row, samples) {
		if (correction.plan.kind == KIND_EXACT || row->key.exact)
			accumulate(&exact, row->samples);
		if (row->key.exact || correction.plan.method == SKID_STAY)
			apportioner_settle(&correction.apportioner, row);
		else
			(correction.plan.distance ? move_on_path : find_on_path)(&correction, row);
	}
	settle_misses(&correction, true);
	follow_graphs(&correction);
	account_for_skid(&correction, event, exact, account);
}
