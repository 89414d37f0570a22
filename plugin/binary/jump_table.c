// SPDX-License-Identifier: GPL-2.0-only
#include "dispatch.h"
#include "jump_table.h"

/* Instructions from the load of an entry to the jump, which the scheduler may have put between. */
#define MAX_LOAD_DISTANCE 12
#define MAX_ENTRIES_PER_INSTRUCTION 64

struct table_reader {
	const struct image *image;
	const span_vector *spans;
	dispatch_vector dispatches;
	u64_vector starts; /* of all that the function refers to; a table ends at the next */
	u64 registers[TABLE_REGISTERS]; /* the table last put in each, or 0 */
	size_t budget;			/* of entries */
};

static const struct instruction *spans_instruction(const span_vector *spans, u64 address)
{
	const struct code_span **span = vector_find_last(spans, item, (*item)->start <= address);
	const struct instruction *insn =
		span ? vector_find_last(*span, item, item->address <= address) : NULL;

	return insn && insn->address == address ? insn : NULL;
}

/* Reads the next entry. NO_ADDRESS if there is none, or it does not lead into the function. */
static u64 next_target(const struct table_reader *reader, const struct dispatch *dispatch,
		       struct cursor *entries)
{
	if (cursor_left(entries) < dispatch->entry_size)
		return NO_ADDRESS;

	u64 entry = cursor_integer(entries, dispatch->entry_size);
	u64 sign = (u64)dispatch->is_signed << (8 * dispatch->entry_size - 1);
	u64 target = dispatch->base + (((entry ^ sign) - sign) << dispatch->shift);
	const struct code_span **span =
		vector_find_last(reader->spans, item, (*item)->start <= target);

	/* Clang points the cases that cannot happen at the very end of the function. */
	return span && target <= (*span)->end ? target : NO_ADDRESS;
}

static struct dispatch offset_table(u64 address)
{
	return (struct dispatch){
		.table = address, .base = address, .entry_size = sizeof(s32), .is_signed = true
	};
}

static struct dispatch pointer_table(const struct table_reader *reader, u64 address)
{
	bool wide = reader->image->executable->header.e_ident[EI_CLASS] == ELFCLASS64;

	return (struct dispatch){ .table = address,
				  .entry_size = wide ? sizeof(u64) : sizeof(u32) };
}

static bool is_offset_table(const struct table_reader *reader, u64 address)
{
	struct cursor entries = image_contents(reader->image, address);
	struct dispatch dispatch = offset_table(address);

	return next_target(reader, &dispatch, &entries) != NO_ADDRESS;
}

/* A table's address is often loaded outside a loop, so registers are followed across blocks. */
static bool find_dispatches(struct table_reader *reader, const struct code_span *span)
{
	const struct instruction *load = NULL;
	struct dispatch dispatch = {};

	vector_for_each(insn, span) {
		if (insn->table_role == TABLE_ADDRESS) {
			if (is_offset_table(reader, instruction_target(insn)))
				reader->registers[insn->table_register] = instruction_target(insn);
		} else if (insn->table_role != TABLE_NONE) {
			load = insn;
			dispatch = insn->table_role == TABLE_LOAD_OFFSET ?
					   offset_table(reader->registers[insn->table_register]) :
					   pointer_table(reader, instruction_target(insn));
		}
		if ((insn->table_role == TABLE_ADDRESS || insn->table_role == TABLE_LOAD_POINTER) &&
		    !vector_push(&reader->starts, instruction_target(insn)))
			return false;
		dispatch.jump = insn->address;
		if (insn->kind == INSN_INDIRECT_JUMP && load && insn - load <= MAX_LOAD_DISTANCE &&
		    dispatch.table && !vector_push(&reader->dispatches, dispatch))
			return false;
		if (instruction_ends_block(insn))
			load = NULL;
	}
	return true;
}

static bool read_table(struct table_reader *reader, const struct dispatch *dispatch,
		       jump_vector *jumps)
{
	struct cursor entries = image_contents(reader->image, dispatch->table);
	size_t next = vector_bisect(&reader->starts, start, *start <= dispatch->table);
	u64_vector targets __vector = {};

	if (next < reader->starts.count &&
	    reader->starts.items[next] - dispatch->table < cursor_left(&entries))
		entries.end = entries.at + (reader->starts.items[next] - dispatch->table);
	if (dispatch->count && (u64)dispatch->count * dispatch->entry_size < cursor_left(&entries))
		entries.end = entries.at + (size_t)dispatch->count * dispatch->entry_size;
	for (u64 target;
	     reader->budget && (target = next_target(reader, dispatch, &entries)) != NO_ADDRESS;
	     reader->budget--)
		if (spans_instruction(reader->spans, target) && !vector_push(&targets, target))
			return false;
	u64_vector_make_set(&targets);
	vector_for_each(target, &targets)
		if (!vector_push(jumps, (struct jump){ dispatch->jump, *target }))
			return false;
	return true;
}

static bool has_indirect_jump(const span_vector *spans)
{
	vector_for_each(span, spans)
		vector_for_each(insn, *span)
			if (insn->kind == INSN_INDIRECT_JUMP)
				return true;
	return false;
}

static bool find_all_dispatches(struct table_reader *reader)
{
	if (reader->image->executable->header.e_machine != EM_AARCH64) {
		vector_for_each(span, reader->spans)
			if (!find_dispatches(reader, *span))
				return false;
		return true;
	}
	if (!aarch64_find_dispatches(reader->image, reader->spans, &reader->dispatches))
		return false;
	vector_for_each(dispatch, &reader->dispatches)
		if (!vector_push(&reader->starts, dispatch->table))
			return false;
	return true;
}

bool jump_tables_read(const struct image *image, const span_vector *spans, jump_vector *jumps)
{
	struct table_reader reader = { .image = image, .spans = spans };

	if (!has_indirect_jump(spans) || image->executable->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return true;
	vector_for_each(span, spans)
		reader.budget += (*span)->count * MAX_ENTRIES_PER_INSTRUCTION;

	bool ok = find_all_dispatches(&reader);

	u64_vector_make_set(&reader.starts);
	vector_for_each(dispatch, &reader.dispatches)
		ok = ok && read_table(&reader, dispatch, jumps);
	vector_deinit(&reader.dispatches);
	vector_deinit(&reader.starts);
	return ok;
}
