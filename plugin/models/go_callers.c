// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>

#include "go_callers.h"

/* A leaf beneath a call of some other function. */
struct skipped_call {
	struct skipped_key {
		const struct code_span *caller, *leaf;
	} key;
	const struct instruction *call; /* NULL unless just one fits */
	bool by_jump;			/* so that nothing was skipped */
};

struct sampled_place {
	const struct instruction *key;
	bool skips; /* frame pointers skip the caller here */
};

struct restorer {
	struct job *job;
	u32 object;
	struct binary *binary; /* of that object, if Go built it */
	struct code *code;
	bool by_frame_pointers;
	TABLE(struct sampled_place) places;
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

static struct binary *go_binary(struct job *job, u32 object)
{
	struct binary *binary = catalog_find(job->catalog, job->counts, object);

	return binary && elf_file_section(binary->image.executable, ".go.buildinfo") ? binary :
										       NULL;
}

static void choose_object(struct restorer *restorer, u32 object)
{
	struct job *job = restorer->job;

	if (object == restorer->object)
		return;
	restorer->object = object;
	restorer->binary = go_binary(job, object);
	restorer->code = restorer->binary ? catalog_code(job->catalog, job->counts, object) : NULL;
}

/* On x86, the return address is then on top of the stack. */
static bool has_no_frame(struct binary *binary, u64 address)
{
	return call_frames_depth(&binary->call_frames, &binary->image, address) == sizeof(u64);
}

/* The chain is of the sample before skid correction, which may be one instruction on. */
static bool is_skipping(struct restorer *restorer, u64 address)
{
	const struct instruction *insn = code_at(restorer->code, address);
	size_t known = restorer->places.count;
	struct sampled_place *place =
		insn && restorer->by_frame_pointers ? table_get(&restorer->places, &insn) : NULL;

	if (restorer->places.count > known)
		place->skips = has_no_frame(restorer->binary, address) ||
			       has_no_frame(restorer->binary, instruction_end(insn));
	return place && place->skips;
}

/* What a call through a pointer had called cannot be told. */
static const struct skipped_call unknown_call;

static const struct skipped_call *skipped_by(struct restorer *restorer, const struct hit *hit)
{
	const struct frame_key *frame = frame_tree_at(&restorer->job->frames, hit->caller);
	struct code *code = restorer->code;

	if (!frame->is_return || place_object(frame->place) != restorer->object)
		return NULL;

	const struct instruction *after =
		code_at(code, image_address(code->image, place_offset(frame->place)));
	const struct instruction *call = after ? code_previous(code, after) : NULL;
	u64 address = image_address(code->image, place_offset(hit->ip));

	if (!call || !instruction_is_call(call))
		return NULL;
	if (call->kind == INSN_INDIRECT_CALL)
		return is_skipping(restorer, address) ? &unknown_call : NULL;

	struct skipped_key key = { code_span_at(code, instruction_target(call)),
				   code_span_at(code, address) };
	size_t known = restorer->calls.count;
	struct skipped_call *skipped = key.caller && key.leaf && key.caller != key.leaf ?
					       table_get(&restorer->calls, &key) :
					       NULL;

	if (restorer->calls.count > known)
		find_call(skipped);
	return skipped && !skipped->by_jump ? skipped : NULL;
}

/* Even an unknown frame keeps Go from taking the leaf for the callee of the call above. */
static struct frame_key frame_of(const struct restorer *restorer,
				 const struct skipped_call *skipped, u32 caller)
{
	const struct instruction *call = skipped->call;

	if (!call)
		return (struct frame_key){ .caller = caller };

	u64 offset = image_offset(restorer->code->image, call->address) + call->size;

	return (struct frame_key){ place_of(restorer->object, offset), caller, true };
}

void go_callers_restore(struct job *job, hit_vector *hits)
{
	struct restorer restorer = { .job = job,
				     .by_frame_pointers =
					     events_walk_frame_pointers(&job->events) };

	vector_for_each(hit, hits) {
		choose_object(&restorer, place_object(hit->ip));

		const struct skipped_call *skipped =
			restorer.code && hit->caller ? skipped_by(&restorer, hit) : NULL;

		if (!skipped)
			continue;
		accumulate(skipped->call ? &restorer.restored : &restorer.left, hit->samples);
		hit->caller =
			frame_tree_add(&job->frames, frame_of(&restorer, skipped, hit->caller));
	}
	table_deinit(&restorer.calls);
	table_deinit(&restorer.places);
	if (restorer.restored || restorer.left)
		account_note(&job->account,
			     "chains skip the caller of a Go function without a frame: %" PRIu64
			     " restored, %" PRIu64
			     " left unknown; --call-graph dwarf records them all",
			     restorer.restored, restorer.left);
}

#define STRIPPED_GO \
	"%s has no DWARF, so Go's compiler can match none of its samples; link it without -s and -w, and record again"

struct error *go_callers_check_named(struct job *job)
{
	const struct binary *stripped = NULL;
	u64 named = 0, unnamed = 0;

	vector_for_each(event, &job->events) {
		table_for_each(share, &(*event)->shares) {
			const struct binary *binary =
				share->hits ? go_binary(job, share->key.object) : NULL;
			bool has_dwarf = binary && image_has_dwarf(&binary->image);

			if (binary)
				accumulate(has_dwarf ? &named : &unnamed, share->hits);
			if (binary && !has_dwarf)
				stripped = binary;
		}
	}
	/* A recording of a whole machine may well hold somebody else's program. */
	if (unnamed > named && job->request->output && has_suffix(job->request->output, ".pgo"))
		return error_failure(STRIPPED_GO, binary_path(stripped));
	if (stripped)
		message_warning(STRIPPED_GO, binary_path(stripped));
	return NULL;
}
