// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/trail.h>

/* Far more than any skid needs, and little enough to decode for each distinct stretch. */
#define MAX_STRETCH_BYTES 16384
#define USUAL_INSTRUCTION_BYTES 4
#define USUAL_STRETCH 5

void trail_deinit(struct trail *trail)
{
	vector_deinit(&trail->steps);
	table_deinit(&trail->stretches);
	vector_deinit(&trail->decoded);
}

static bool guess_stretch(struct trail *trail, const struct stretch_key *key)
{
	u64 count = key->end ? (key->end - key->start) / USUAL_INSTRUCTION_BYTES : USUAL_STRETCH;

	for (; count; count--)
		if (!vector_push(&trail->decoded, (struct waypoint){}))
			return false;
	return vector_push(&trail->decoded, (struct waypoint){ .place = key->end });
}

static bool can_fall_through(enum instruction_kind kind)
{
	return kind == INSN_PLAIN || kind == INSN_NOP || kind == INSN_PREFIX ||
	       kind == INSN_CONDITIONAL;
}

/* A branch target starts an instruction, so this needs no symbols, and covers the PLT too. */
static bool decode_stretch(struct trail *trail, const struct code *code,
			   const struct stretch_key *key)
{
	size_t first = trail->decoded.count;
	struct instruction insn;
	place_t prefix = 0;

	for (place_t at = key->start; at <= key->end; at += insn.size) {
		if (!code_decode(code, image_address(code->image, place_offset(at)), &insn))
			break;
		if (insn.kind == INSN_PREFIX && at != key->end) {
			prefix = at;
			continue;
		}
		if (!vector_push(&trail->decoded,
				 (struct waypoint){ .place = prefix ?: at, .kind = insn.kind }))
			return false;
		if (at == key->end)
			return true;
		if (!can_fall_through(insn.kind))
			break;
		prefix = 0;
	}
	trail->decoded.count = first;
	return true;
}

static struct error *read_stretch(struct trail *trail, struct stretch *stretch)
{
	const struct stretch_key *key = &stretch->key;
	struct code *code;

	stretch->read = true;
	stretch->first = trail->decoded.count;
	if (key->end - key->start > MAX_STRETCH_BYTES)
		return NULL;

	struct error *err =
		catalog_code(trail->catalog, trail->counts, place_object(key->end), &code);

	if (!err && !(code ? decode_stretch(trail, code, key) : guess_stretch(trail, key)))
		err = &error_no_memory;
	stretch->count = trail->decoded.count - stretch->first;
	return err;
}

/* Adds the stretch backwards. Its last instruction is the source of @turn, or else the IP. */
static struct error *add_stretch(struct trail *trail, struct stretch_key key, u32 turn,
				 size_t limit, bool *whole)
{
	struct stretch *stretch = table_get(&trail->stretches, &key);
	struct error *err;

	if (!stretch)
		return &error_no_memory;
	if (!stretch->read && (err = read_stretch(trail, stretch)))
		return err;
	*whole = stretch->count;
	for (u32 i = stretch->count - (*whole && !turn); i-- && trail->steps.count < limit;
	     turn = 0) {
		struct waypoint step = trail->decoded.items[stretch->first + i];

		step.turn = turn;
		if (!vector_push(&trail->steps, step))
			return &error_no_memory;
	}
	return NULL;
}

struct error *trail_follow(struct trail *trail, const struct sample_key *sample, size_t limit)
{
	u32 turns[MAX_PATH_TURNS], newer = 0;
	size_t count = 0;
	place_t end = sample->ip;
	bool whole = true;
	struct error *err;

	trail->steps.count = 0;
	for (u32 turn = sample->path; turn && count < MAX_PATH_TURNS;
	     turn = counts_turn(trail->counts, turn)->newer)
		turns[count++] = turn;
	while (count-- && whole && trail->steps.count < limit) {
		const struct turn_key *turn = counts_turn(trail->counts, turns[count]);

		if ((err = add_stretch(trail, (struct stretch_key){ turn->target, end }, newer,
				       limit, &whole)))
			return err;
		if (!whole)
			break;
		newer = turns[count];
		end = turn->source;
	}
	/* What led to the oldest branch is unknown, but the branch itself is a step. */
	return newer ? add_stretch(trail, (struct stretch_key){ end, end }, newer, limit, &whole) :
		       NULL;
}

bool trail_rewind_stack(const struct trail *trail, size_t index, u32 *caller)
{
	for (size_t i = 0; i <= index && *caller; i++) {
		const struct waypoint *step = &trail->steps.items[i];

		if (step->kind == INSN_CALL || step->kind == INSN_INDIRECT_CALL) {
			*caller = counts_frame(trail->counts, *caller)->caller;
		} else if (step->kind == INSN_RETURN) {
			struct frame_key frame = { counts_turn(trail->counts, step->turn)->target,
						   *caller, true };

			if (!(*caller = counts_add_frame(trail->counts, frame)))
				return false;
		}
	}
	return true;
}
