// SPDX-License-Identifier: GPL-2.0-only
/*
 * GCC and Clang write a switch like this, in some order, with entries of 1, 2 or 4 bytes:
 *
 *	cmp	wI, LAST
 *	b.hi	default
 *	adrp	xT, TABLE
 *	add	xT, xT, :lo12:TABLE
 *	ldrb	wE, [xT, xI]
 *	adr	xB, BASE
 *	add	xD, xB, wE, sxtb 2
 *	br	xD
 *
 * Nearly any narrow entry leads into the function, so such a table is read only if the code gives
 * its length.
 */
#include <profgen/binary/aarch64.h>

#include "dispatch.h"

enum condition {
	COND_HS = 2,
	COND_LO = 3,
	COND_HI = 8,
	COND_LS = 9
};

/* Control reaches `address` with some value below `count`. */
struct guard {
	u64 address;
	u32 count;
};

/* What the current block has put in a register. */
struct value {
	bool reloaded;	       /* it came from memory, so the address last seen in it is gone */
	u32 count;	       /* it is below this, if that is not 0 */
	struct dispatch entry; /* it came from this table, if that has an entry size */
};

struct tracker {
	const struct image *image;
	VECTOR(struct guard) guards;
	/* These are often loaded outside a loop, so they are followed across blocks. */
	u64 pages[TABLE_REGISTERS], addresses[TABLE_REGISTERS];
	bool has_page[TABLE_REGISTERS];
	struct value values[TABLE_REGISTERS];
};

static u32 word_of(const struct tracker *tracker, const struct instruction *insn)
{
	const struct code_section *section = image_section(tracker->image, insn->address);

	return aarch64_word(section->bytes + (insn->address - section->address));
}

static void find_guards(struct tracker *tracker, const struct code_span *span)
{
	u32 limit = 0;

	vector_for_each(insn, span) {
		u32 word = word_of(tracker, insn), condition = aarch64_field(word, 0, 4);
		bool if_taken = condition == COND_LO || condition == COND_LS;

		if ((word & 0x7fc0001f) == 0x7100001f) { /* cmp with a constant */
			limit = aarch64_field(word, 10, 12);
		} else if ((word & 0x7f00001f) == 0x6b00001f || /* cmp with a register */
			   (instruction_ends_block(insn) && insn->kind != INSN_CONDITIONAL)) {
			limit = 0;
		} else if (word >> 24 == 0x54 && limit && /* b.cond */
			   (if_taken || condition == COND_HS || condition == COND_HI)) {
			struct guard guard = {
				if_taken ? instruction_target(insn) : instruction_end(insn),
				limit + (condition >= COND_HI),
			};

			vector_push(&tracker->guards, guard);
		}
	}
}

/* The length of the table that the block from @start dispatches through, or 0. */
static u32 entry_count(const struct tracker *tracker, u64 start, const struct dispatch *dispatch)
{
	u32 count = 0;

	vector_for_each_match(guard, &tracker->guards,
			      compare_to_range(guard->address, start, dispatch->jump + 1))
		count = max(count, guard->count);
	return count && dispatch->count ? min(count, dispatch->count) : count ?: dispatch->count;
}

/* The number of values that the lowest @bits bits can have, or 0 if no table is that long. */
static u32 count_of_bits(u32 bits)
{
	return bits <= 12 ? 1U << bits : 0;
}

static void set_address(struct tracker *tracker, u32 reg, u64 address)
{
	tracker->addresses[reg] = address;
	tracker->values[reg] = (struct value){};
}

static u64 address_in(const struct tracker *tracker, u32 reg)
{
	return tracker->values[reg].reloaded ? 0 : tracker->addresses[reg];
}

static void track(struct tracker *tracker, u32 word, u64 address)
{
	u32 rd = aarch64_field(word, 0, 5), rn = aarch64_field(word, 5, 5);
	u32 immr = aarch64_field(word, 16, 6), imms = aarch64_field(word, 10, 6);
	struct value operand = tracker->values[aarch64_field(word, 16, 5)];
	struct value *result = &tracker->values[rd];

	if ((word & 0x9f000000) == 0x90000000) { /* adrp */
		tracker->pages[rd] = aarch64_adr_value(word, address);
		tracker->has_page[rd] = true;
	} else if ((word & 0x9f000000) == 0x10000000) { /* adr */
		set_address(tracker, rd, aarch64_adr_value(word, address));
	} else if ((word & 0xffc00000) == 0x91000000 && tracker->has_page[rn]) { /* add :lo12: */
		set_address(tracker, rd, tracker->pages[rn] + aarch64_field(word, 10, 12));
		tracker->has_page[rn] = rd != rn;
	} else if ((word & 0xffc00000) == 0xf9400000) { /* ldr at a constant offset */
		*result = (struct value){ .reloaded = true };
	} else if ((word & 0x7f800000) == 0x12000000 && !immr) { /* and with low bits */
		*result = (struct value){ .count = count_of_bits(imms + 1) };
	} else if ((word & 0x7f800000) == 0x53000000 && imms >= immr) { /* ubfx, lsr */
		*result = (struct value){ .count = count_of_bits(imms - immr + 1) };
	} else if ((word & 0x3f200c00) == 0x38200800 && aarch64_field(word, 22, 2)) { /* ldr */
		*result = (struct value){ .entry = { .table = address_in(tracker, rn),
						     .count = operand.count,
						     .entry_size = 1 << (word >> 30),
						     .is_signed = aarch64_field(word, 23, 1) } };
	} else if (word >> 24 == 0x8b && !aarch64_field(word, 22, 2)) { /* add a register */
		bool extends = aarch64_field(word, 21, 1);

		operand.entry.base = address_in(tracker, rn);
		operand.entry.shift = extends ? aarch64_field(word, 10, 3) : imms;
		operand.entry.is_signed |= extends && aarch64_field(word, 15, 1);
		*result = (struct value){ .entry = operand.entry };
	}
}

static bool is_readable(const struct dispatch *dispatch)
{
	bool is_pointer = dispatch->entry_size == sizeof(u64);

	return dispatch->table && (is_pointer ? !dispatch->base : dispatch->base) &&
	       (dispatch->count || dispatch->entry_size >= sizeof(u32));
}

static void find_dispatches(struct tracker *tracker, const struct code_span *span,
			    dispatch_vector *dispatches)
{
	u64 start = span->start;

	vector_for_each(insn, span) {
		u32 word = word_of(tracker, insn);

		track(tracker, word, insn->address);
		if (insn->kind == INSN_INDIRECT_JUMP) {
			struct dispatch dispatch = tracker->values[aarch64_field(word, 5, 5)].entry;

			dispatch.jump = insn->address;
			dispatch.count = entry_count(tracker, start, &dispatch);
			if (is_readable(&dispatch))
				vector_push(dispatches, dispatch);
		}
		if (instruction_ends_block(insn)) {
			memset(tracker->values, 0, sizeof(tracker->values));
			start = instruction_end(insn);
		}
	}
}

void aarch64_find_dispatches(const struct image *image, const span_vector *spans,
			     dispatch_vector *dispatches)
{
	struct tracker tracker = { .image = image };

	vector_for_each(span, spans)
		find_guards(&tracker, *span);
	vector_sort(&tracker.guards, u64_order);
	vector_for_each(span, spans)
		find_dispatches(&tracker, *span, dispatches);
	vector_deinit(&tracker.guards);
}
