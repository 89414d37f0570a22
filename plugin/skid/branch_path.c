// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/skid/branch_path.h>

/* Far more than any skid needs, and little enough to decode for each distinct start. */
#define MAX_RANGE_BYTES 16384
#define USUAL_INSTRUCTION_BYTES 4
/* How many calls deep an IP may have run on after its stack froze. */
#define MAX_CALLS_ON 4

void branch_path_deinit(struct branch_path *path)
{
	vector_deinit(&path->steps);
	table_deinit(&path->blocks);
	vector_deinit(&path->places);
}

static void decode_block(struct branch_path *path, const struct code *code,
			 struct path_block *block)
{
	struct instruction insn;

	for (block->end = block->key.start;
	     block->end - block->key.start <= MAX_RANGE_BYTES &&
	     code_decode(code, image_address(code->image, place_offset(block->end)), &insn);) {
		/* A prefix and its instruction are one. */
		if (block->kind != INSN_PREFIX) {
			vector_push(&path->places, block->last = block->end);
			block->count++;
		}
		block->kind = insn.kind;
		block->end += insn.size;
		if (instruction_ends_block(&insn))
			break;
	}
}

const struct path_block *branch_path_block(struct branch_path *path, place_t start)
{
	struct path_block wanted = { .key.start = start, .first = path->places.count };
	struct path_block *block = table_find(&path->blocks, &wanted.key);

	if (block)
		return block;
	block = table_get(&path->blocks, &wanted.key);

	const struct code *code = catalog_code(path->catalog, path->counts, place_object(start));

	*block = wanted;
	block->unknown = !code;
	if (code)
		decode_block(path, code, block);
	return block;
}

/* How many instructions of @block lie before @place; or -1 if none starts there. */
static long position_in(const struct branch_path *path, const struct path_block *block,
			place_t place)
{
	if (block->unknown)
		return place ? (long)(place - block->key.start) / USUAL_INSTRUCTION_BYTES :
			       USUAL_BLOCK_LENGTH;
	for (long i = block->count; i--;)
		if (path->places.items[block->first + i] == place)
			return i;
	return -1;
}

/*
 * Adds the steps from @start straight on to @end, which is the source of @entry, or else the IP.
 * Adds none if no code can run that way.
 */
static void add_range(struct branch_path *path, place_t start, place_t end, u32 entry)
{
	size_t first = path->steps.count;
	const struct path_block *block;

	for (; end - start <= MAX_RANGE_BYTES; start = block->end) {
		block = branch_path_block(path, start);

		struct path_step step = { block->last, block - path->blocks.items, block->count, 0,
					  block->kind };
		long position =
			block->unknown || end < block->end ? position_in(path, block, end) : -1;

		if (position >= 0)
			step = (struct path_step){ end, step.block, position + !!entry, entry,
						   entry && end == block->last ? block->kind :
										 INSN_PLAIN };
		vector_push(&path->steps, step);
		if (position >= 0) {
			for (size_t i = first, j = path->steps.count - 1; i < j; i++, j--) {
				step = path->steps.items[i];
				path->steps.items[i] = path->steps.items[j];
				path->steps.items[j] = step;
			}
			return;
		}
		if (block->kind != INSN_CONDITIONAL)
			break;
	}
	path->steps.count = first;
}

void branch_path_follow(struct branch_path *path, const struct sample_key *sample, size_t limit)
{
	u32 entries[MAX_PATH_ENTRIES];
	size_t count = 0, length = 0;

	path->steps.count = path->steps_to_ip = path->length_to_ip = 0;
	for (u32 entry = sample->path; entry && count < MAX_PATH_ENTRIES;
	     entry = counts_path(path->counts, entry)->newer)
		entries[count++] = entry;
	if (!count)
		return;
	add_range(path, counts_path(path->counts, entries[count - 1])->target, sample->ip, 0);
	while (path->steps_to_ip < path->steps.count)
		path->length_to_ip += path->steps.items[path->steps_to_ip++].length;
	for (size_t measured = path->steps_to_ip; count--;) {
		place_t source = counts_path(path->counts, entries[count])->source;

		while (measured < path->steps.count)
			length += path->steps.items[measured++].length;
		if (length >= limit)
			break;
		if (count)
			add_range(path, counts_path(path->counts, entries[count - 1])->target,
				  source, entries[count]);
		/* What led to this branch is unknown, but the branch itself is a step. */
		if (measured == path->steps.count) {
			add_range(path, source, source, entries[count]);
			return;
		}
	}
}

place_t branch_path_place(const struct branch_path *path, size_t distance)
{
	if (!path->steps_to_ip)
		return 0;
	vector_for_each(step, &path->steps) {
		const struct path_block *block = &path->blocks.items[step->block];

		if (distance >= step->length)
			distance -= step->length;
		else if (block->unknown)
			return step->entry && !distance ? step->last : 0;
		else
			return path->places.items[block->first + step->length - 1 - distance];
	}
	return 0;
}

static bool is_call(const struct path_step *step)
{
	return step->kind == INSN_CALL || step->kind == INSN_INDIRECT_CALL;
}

/* The start of the function of @place, or else @place. */
static place_t function_start(const struct branch_path *path, place_t place)
{
	struct code *code = catalog_code(path->catalog, path->counts, place_object(place));
	const struct code_span *span =
		code ? code_span_at(code, image_address(code->image, place_offset(place))) : NULL;

	return span ? place_of(place_object(place), image_offset(code->image, span->start)) : place;
}

/* The caller of the function of @place, if that is among the innermost frames of @sample; or 0. */
static u32 find_caller(const struct branch_path *path, const struct sample_key *sample,
		       place_t place)
{
	struct frame_key frame = { sample->ip, sample->caller, false };
	place_t start = function_start(path, place);

	for (int calls = 0; frame.caller && calls <= MAX_CALLS_ON; calls++) {
		if (function_start(path, frame_site(&frame)) == start)
			return frame.caller;
		frame = *frame_tree_at(path->frames, frame.caller);
	}
	return 0;
}

/*
 * The call chain is that of the IP. If the function of the newest target has returned by then, the
 * calls on the path that were still open lead up to one that has not.
 */
u32 branch_path_callers(struct branch_path *path, const struct sample_key *sample)
{
	place_t returns[MAX_PATH_ENTRIES];
	size_t count = 0, closed = 0;

	if (path->steps_to_ip || !sample->caller)
		return sample->caller;

	u32 caller = find_caller(path, sample,
				 counts_path(path->counts, path->steps.items->entry)->target);

	for (size_t i = 0; !caller && i < path->steps.count; i++) {
		const struct path_step *step = &path->steps.items[i];

		if (step->kind == INSN_RETURN) {
			closed++;
		} else if (is_call(step) && closed) {
			closed--;
		} else if (is_call(step)) {
			returns[count++] = path->blocks.items[step->block].end;
			caller = find_caller(path, sample, step->last);
		}
	}
	while (caller && count--)
		caller = frame_tree_add(path->frames,
					(struct frame_key){ returns[count], caller, true });
	return caller;
}

u32 branch_path_rewind(const struct branch_path *path, long length, u32 caller)
{
	for (size_t i = path->steps_to_ip; length > 0 && caller && i < path->steps.count; i++) {
		const struct path_step *step = &path->steps.items[i];

		if (is_call(step)) {
			caller = frame_tree_at(path->frames, caller)->caller;
		} else if (step->kind == INSN_RETURN) {
			struct frame_key frame = { counts_path(path->counts, step->entry)->target,
						   caller, true };

			caller = frame_tree_add(path->frames, frame);
		}
		length -= step->length;
	}
	return caller;
}
