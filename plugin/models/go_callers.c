// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "go_callers.h"

/* A leaf beneath a call of some other function. */
struct skipped_call {
	struct skipped_key {
		const struct code_span *caller, *leaf;
	} key;
	const struct instruction *call; /* NULL unless just one fits */
	bool by_jump;			/* so that nothing was skipped */
};

struct restorer {
	struct job *job;
	u32 object;
	struct code *code; /* of that object, if Go built it */
	TABLE(struct skipped_call) calls;
	u64 restored, left;
};

static void find_call(struct skipped_call *skipped)
{
	const struct instruction *found[2] = {}; /* a direct one, and an indirect one */
	size_t counts[2] = {};

	vector_for_each(insn, skipped->key.caller) {
		bool indirect = insn->kind == INSN_INDIRECT_CALL;

		if (!indirect && instruction_target(insn) != skipped->key.leaf->start)
			continue;
		skipped->by_jump |= instruction_is_direct_jump(insn);
		if (instruction_is_call(insn)) {
			found[indirect] = insn;
			counts[indirect]++;
		}
	}
	if (counts[!counts[0]] == 1)
		skipped->call = found[!counts[0]];
}

static void choose_object(struct restorer *restorer, u32 object)
{
	struct job *job = restorer->job;
	struct code *code;

	if (object == restorer->object)
		return;
	restorer->object = object;
	code = catalog_code(job->catalog, job->counts, object);
	restorer->code =
		code && elf_file_section(code->image->executable, ".go.buildinfo") ? code : NULL;
}

static const struct skipped_call *skipped_by(struct restorer *restorer, const struct hit *hit)
{
	const struct frame_key *frame = frame_tree_at(&restorer->job->frames, hit->caller);
	struct code *code = restorer->code;

	if (!frame->is_return || place_object(frame->place) != restorer->object)
		return NULL;

	const struct instruction *after =
		code_at(code, image_address(code->image, place_offset(frame->place)));
	const struct instruction *call = after ? code_previous(code, after) : NULL;

	if (!call || call->kind != INSN_CALL)
		return NULL;

	struct skipped_key key = {
		code_span_at(code, instruction_target(call)),
		code_span_at(code, image_address(code->image, place_offset(hit->ip))),
	};
	size_t known = restorer->calls.count;
	struct skipped_call *skipped = key.caller && key.leaf && key.caller != key.leaf ?
					       table_get(&restorer->calls, &key) :
					       NULL;

	if (restorer->calls.count > known)
		find_call(skipped);
	return skipped && !skipped->by_jump ? skipped : NULL;
}

void go_callers_restore(struct job *job, hit_vector *hits)
{
	struct restorer restorer = { .job = job };

	vector_for_each(hit, hits) {
		choose_object(&restorer, place_object(hit->ip));

		const struct skipped_call *skipped =
			restorer.code && hit->caller ? skipped_by(&restorer, hit) : NULL;

		if (skipped)
			accumulate(skipped->call ? &restorer.restored : &restorer.left,
				   hit->samples);
		if (!skipped || !skipped->call)
			continue;

		u64 offset = image_offset(restorer.code->image, skipped->call->address) +
			     skipped->call->size;

		hit->caller = frame_tree_add(
			&job->frames,
			(struct frame_key){ place_of(restorer.object, offset), hit->caller, true });
	}
	table_deinit(&restorer.calls);
	if (restorer.restored || restorer.left)
		account_note(&job->account,
			     "chains skip the caller of a Go function without a frame: %" PRIu64
			     " restored, %" PRIu64 " left; --call-graph dwarf records them all",
			     restorer.restored, restorer.left);
}
