// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/sort.h>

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

	return span ? vector_find(*span, insn, compare(insn->address, address)) : NULL;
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
static void find_dispatches(struct table_reader *reader, const struct code_span *span)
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
		if (insn->table_role == TABLE_ADDRESS || insn->table_role == TABLE_LOAD_POINTER)
			vector_push(&reader->starts, instruction_target(insn));
		dispatch.jump = insn->address;
		if (insn->kind == INSN_INDIRECT_JUMP && load && insn - load <= MAX_LOAD_DISTANCE &&
		    dispatch.table)
			vector_push(&reader->dispatches, dispatch);
		if (instruction_ends_block(insn))
			load = NULL;
	}
}

static void read_table(struct table_reader *reader, const struct dispatch *dispatch,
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
		if (spans_instruction(reader->spans, target))
			vector_push(&targets, target);
	u64_vector_make_set(&targets);
	vector_for_each(target, &targets)
		vector_push(jumps, (struct jump){ dispatch->jump, *target });
}

static bool has_indirect_jump(const span_vector *spans)
{
	vector_for_each(span, spans)
		vector_for_each(insn, *span)
			if (insn->kind == INSN_INDIRECT_JUMP)
				return true;
	return false;
}

static void find_all_dispatches(struct table_reader *reader)
{
	if (reader->image->executable->header.e_machine != EM_AARCH64) {
		vector_for_each(span, reader->spans)
			find_dispatches(reader, *span);
		return;
	}
	aarch64_find_dispatches(reader->image, reader->spans, &reader->dispatches);
	vector_for_each(dispatch, &reader->dispatches)
		vector_push(&reader->starts, dispatch->table);
}

void jump_tables_read(const struct image *image, const span_vector *spans, jump_vector *jumps)
{
	struct table_reader reader = { .image = image, .spans = spans };

	if (!has_indirect_jump(spans) || image->executable->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return;
	vector_for_each(span, spans)
		reader.budget += (*span)->count * MAX_ENTRIES_PER_INSTRUCTION;

	find_all_dispatches(&reader);
	u64_vector_make_set(&reader.starts);
	vector_for_each(dispatch, &reader.dispatches)
		read_table(&reader, dispatch, jumps);
	vector_deinit(&reader.dispatches);
	vector_deinit(&reader.starts);
}
