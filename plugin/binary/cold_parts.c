// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/binary/cold_parts.h>

#define SUFFIX ".cold"
#define MAX_NAMESAKES 64

/* The length of NAME if @name is that of a cold part, or 0. */
static size_t owner_length(const char *name)
{
	for (const char *at = name; (at = strstr(at, SUFFIX)); at++) {
		const char *rest = at + strlen(SUFFIX);

		if (!*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0123456789")]))
			return at - name;
	}
	return 0;
}

bool cold_parts_exist(const struct image *image)
{
	vector_for_each(symbol, &image->symbols.symbols)
		if (owner_length(symbol->name))
			return true;
	return false;
}

static bool jumps_into(struct code *code, u64 from, u64 to)
{
	const struct code_span *source = code_span_at(code, from), *target = code_span_at(code, to);

	if (!source || !target)
		return false;
	vector_for_each(insn, source)
		if (instruction_is_direct_jump(insn) &&
		    instruction_target(insn) - target->start < target->end - target->start)
			return true;
	return false;
}

/* Static functions may share a name; then the code decides. */
static u64 find_owner(struct code *code, const symbol_vector *by_name, const struct symbol *part,
		      size_t length)
{
	size_t first = vector_bisect(by_name, item, strncmp(item->name, part->name, length) < 0);
	const struct symbol *namesakes = by_name->items + first;
	size_t count = 0;

	while (first + count < by_name->count && count < MAX_NAMESAKES &&
	       !strncmp(namesakes[count].name, part->name, length) &&
	       !namesakes[count].name[length])
		count++;
	for (size_t i = 0; i < count; i++)
		if (count == 1 || jumps_into(code, namesakes[i].address, part->address) ||
		    jumps_into(code, part->address, namesakes[i].address))
			return namesakes[i].address;
	return NO_ADDRESS;
}

void cold_parts_find(struct code *code, cold_part_vector *parts)
{
	const struct symbol_table *table = &code->image->symbols;
	symbol_vector by_name __vector = {}, cold __vector = {};

	if (!cold_parts_exist(code->image))
		return;
	vector_for_each(symbol, &table->symbols) {
		/* A part that shares its address with another symbol is left a function. */
		bool is_part = !symbol_has_alias(table, symbol) && owner_length(symbol->name);

		vector_push(is_part ? &cold : &by_name, *symbol);
	}
	if (!cold.count || !by_name.count)
		return;
	vector_sort(&by_name, symbol_name_order);
	vector_for_each(part, &cold) {
		u64 owner = find_owner(code, &by_name, part, owner_length(part->name));

		if (owner != NO_ADDRESS)
			vector_push(parts, (struct cold_part){ part->address, owner });
	}
}
