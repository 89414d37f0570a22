// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/apportion.h>
#include <profgen/backtrack.h>
#include <profgen/collector.h>
#include <profgen/skid.h>
#include <profgen/trail.h>

/* Past the longest skid, a path still shows how often its branches run. */
#define TRAIL_LENGTH ((size_t)2 * MAX_SKID)

struct correction {
	struct skid_plan plan;
	struct trail trail;
	struct apportioner apportioner;
	struct blame blame;
	VECTOR(const struct sample_count *) pathless;
};

static void correction_deinit(struct correction *correction)
{
	trail_deinit(&correction->trail);
	apportioner_deinit(&correction->apportioner);
	blame_deinit(&correction->blame);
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

unsigned int skid_needs(const struct skid_settings *settings, const struct event *event)
{
	struct skid_plan plan = skid_plan_for(settings, event);

	if (plan.method == SKID_STAY)
		return 0;
	return plan.distance == 1 ? NEED_LAST_TURN : NEED_PATH;
}

static bool offer_step(struct correction *correction, const struct sample_count *row, size_t index,
		       double weight)
{
	u32 caller = row->key.caller;

	return trail_rewind_stack(&correction->trail, index, &caller) &&
	       apportioner_offer(&correction->apportioner,
				 correction->trail.steps.items[index].place, caller, weight);
}

static bool accuse_on_trail(struct correction *correction, const struct sample_count *row)
{
	const struct trail *trail = &correction->trail;

	if (!blame_open(&correction->blame, row))
		return false;
	vector_for_each(step, &trail->steps) {
		struct culprit_key key = { step->place,
					   step->turn ? CHARGE_FLAGGED : CHARGE_FELL_THROUGH };
		bool suspect = step->turn ? counts_turn(trail->counts, step->turn)->mispredicted :
					    step->kind == INSN_CONDITIONAL;

		if (suspect && !blame_suspect(&correction->blame, key, step - trail->steps.items, 1,
					      (double)row->samples))
			return false;
	}
	return true;
}

static struct error *follow_path(struct correction *correction, const struct sample_count *row)
{
	struct trail *trail = &correction->trail;
	size_t distance = correction->plan.distance;
	struct error *err = trail_follow(trail, &row->key, distance ?: TRAIL_LENGTH);
	bool done;

	if (err)
		return err;
	if (!distance && trail->steps.count)
		done = accuse_on_trail(correction, row);
	else if (distance && trail->steps.count == distance && vector_last(&trail->steps)->place)
		done = offer_step(correction, row, distance - 1, 1) &&
		       apportioner_settle(&correction->apportioner, row);
	else
		done = vector_push(&correction->pathless, row);
	return done ? NULL : &error_no_memory;
}

/* Settles every inquiry, and empties the blame. */
static struct error *pass_verdicts(struct correction *correction, bool on_trails)
{
	struct blame *blame = &correction->blame;
	struct error *err;

	blame_learn(blame);
	vector_for_each(inquiry, &blame->inquiries) {
		const struct sample_count *row = inquiry->row;
		bool on_trail = on_trails && row->key.caller;

		if (on_trail && (err = trail_follow(&correction->trail, &row->key, MAX_SKID)))
			return err;
		for (size_t i = inquiry->first; i < inquiry->first + inquiry->count; i++) {
			const struct suspect *suspect = &blame->suspects.items[i];
			place_t place = blame->culprits.items[suspect->culprit].key.place;
			double weight = blame_weight(blame, suspect);

			if (on_trail ? !offer_step(correction, row, suspect->distance, weight) :
				       !apportioner_offer(&correction->apportioner, place,
							  row->key.caller, weight))
				return &error_no_memory;
		}
		if (!apportioner_settle(&correction->apportioner, row))
			return &error_no_memory;
	}
	blame_deinit(blame);
	return NULL;
}

static place_t place_of_trace(const struct backtrack *backtrack, const struct trace *trace,
			      const struct image *image, place_t sampled)
{
	return place_of(place_object(sampled),
			image_offset(image, trace_instruction(backtrack, trace)->address));
}

static bool accuse_in_graph(struct correction *correction, struct backtrack *backtrack,
			    const struct image *image, const struct sample_count *row)
{
	if (!blame_open(&correction->blame, row))
		return false;
	for (size_t distance = 0; distance < MAX_SKID && backtrack->traces.count; distance++) {
		if (!backtrack_step(backtrack))
			return false;
		vector_for_each(trace, &backtrack->traces) {
			u8 kind = trace_instruction(backtrack, trace)->kind;

			if (kind != INSN_CONDITIONAL && kind != INSN_INDIRECT_JUMP &&
			    kind != INSN_INDIRECT_CALL)
				continue;

			struct culprit_key key = {
				place_of_trace(backtrack, trace, image, row->key.ip),
				trace->fell_through ? CHARGE_FELL_THROUGH : CHARGE_TAKEN,
			};

			if (!blame_suspect(&correction->blame, key, distance, trace->chance, 0))
				return false;
		}
	}
	return true;
}

static bool move_in_graph(struct correction *correction, struct backtrack *backtrack,
			  const struct image *image, const struct sample_count *row)
{
	for (int i = 0; i < correction->plan.distance; i++)
		if (!backtrack_step(backtrack))
			return false;
	vector_for_each(trace, &backtrack->traces) {
		place_t place = place_of_trace(backtrack, trace, image, row->key.ip);
		bool stuck = backtrack->traces.count == 1 && place == row->key.ip;

		if (!stuck && !apportioner_offer(&correction->apportioner, place, row->key.caller,
						 trace->chance))
			return false;
	}
	return apportioner_settle(&correction->apportioner, row);
}

/* The @rows are all of one object. */
static struct error *follow_graph(struct correction *correction,
				  const struct sample_count *const *rows, size_t count)
{
	bool fixed = correction->plan.method == SKID_FIXED;
	struct backtrack backtrack __cleanup(backtrack_deinit) = {};
	struct sampled_address *sampled __free = calloc(count, sizeof(*sampled));
	struct code *code;
	struct error *err = catalog_code(correction->trail.catalog, correction->trail.counts,
					 place_object(rows[0]->key.ip), &code);

	if (err || !sampled)
		return err ?: &error_no_memory;
	for (size_t i = 0; i < count; i++) {
		if (code)
			sampled[i] = (struct sampled_address){
				image_address(code->image, place_offset(rows[i]->key.ip)),
				rows[i]->samples
			};
		else if (!apportioner_settle(&correction->apportioner, rows[i]))
			return &error_no_memory;
	}
	if (!code ||
	    (err = backtrack_init(&backtrack, fixed ? BACKTRACK_SHARES : BACKTRACK_LIKELIHOODS,
				  code, sampled, count)))
		return err;
	for (size_t i = 0; i < count; i++)
		if (!backtrack_start(&backtrack, sampled[i].address) ||
		    !(fixed ? move_in_graph : accuse_in_graph)(correction, &backtrack, code->image,
							       rows[i]))
			return &error_no_memory;
	return NULL;
}

static int row_order(const void *left, const void *right)
{
	const struct sample_count *a = *(const struct sample_count *const *)left,
				  *b = *(const struct sample_count *const *)right;

	return compare(a->key.ip, b->key.ip) ?: compare(a, b);
}

static struct error *follow_graphs(struct correction *correction)
{
	size_t count = correction->pathless.count;
	const struct sample_count **rows = correction->pathless.items;
	struct error *err;

	vector_sort(&correction->pathless, row_order);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count &&
		       place_object(rows[end]->key.ip) == place_object(rows[first]->key.ip))
			end++;
		if ((err = follow_graph(correction, rows + first, end - first)))
			return err;
	}
	return pass_verdicts(correction, false);
}

static void account_for_skid(const struct correction *correction, const struct event *event,
			     u64 exact, struct account *account)
{
	const struct apportioner *apportioner = &correction->apportioner;
	u64 left = apportioner->stayed - exact;

	account_note(account,
		     "skid of %s: %" PRIu64 " exact, %" PRIu64 " moved, %" PRIu64 " left %s",
		     event->name, exact, apportioner->moved, left,
		     left && correction->plan.method == SKID_STAY ? "as recorded" :
								    "for lack of evidence");
	if ((left || apportioner->moved) && event_is_hardware(event) && event->precision < 2)
		account_note(account,
			     "for exact samples, add :pp to the event, if the processor has that");
}

struct error *skid_correct(struct counts *counts, const struct event *event,
			   const sample_table *samples, struct catalog *catalog,
			   const struct skid_settings *settings, hit_vector *hits,
			   struct account *account)
{
	struct correction correction __cleanup(correction_deinit) = {
		.plan = skid_plan_for(settings, event),
		.trail = { .counts = counts, .catalog = catalog },
		.apportioner.hits = hits,
	};
	struct error *err = NULL;
	u64 exact = 0;

	table_for_each(row, samples) {
		if (correction.plan.kind == KIND_EXACT || row->key.exact)
			accumulate(&exact, row->samples);
		if (row->key.exact || correction.plan.method == SKID_STAY)
			err = apportioner_settle(&correction.apportioner, row) ? NULL :
										 &error_no_memory;
		else
			err = follow_path(&correction, row);
		if (err)
			return err;
	}
	if ((err = pass_verdicts(&correction, true)) || (err = follow_graphs(&correction)))
		return err;
	account_for_skid(&correction, event, exact, account);
	return NULL;
}
