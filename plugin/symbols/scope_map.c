// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include <profgen/symbols/scope_map.h>

/* libdw's dwarf.h lacks it. */
#define AT_GNU_DISCRIMINATOR 0x2136

struct scope_range {
	u64 start, end;
	const struct scope *scope;
};

struct scope_walk {
	const struct function_range *range;
	const struct dwarf_file *dwarf;
	struct string_pool *strings;
	struct arena *arena;
	VECTOR(struct scope_range) ranges; /* callers before what they inline */
};

static struct scope *scope_create(struct scope_walk *walk, Dwarf_Die *die,
				  const struct scope *parent)
{
	struct scope *scope = arena_allocate(walk->arena, sizeof(*scope));
	const char *name = die_function_name(die);
	Dwarf_Attribute attribute;
	Dwarf_Word line = 0;

	if (!scope ||
	    (name && !(name = string_pool_add_bytes(walk->strings, name, canonical_length(name)))))
		return NULL;
	dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute), &line);
	*scope = (struct scope){
		.parent = parent,
		.range = walk->range,
		.name = name,
		.declaration_line = line,
		.call_line = die_number(die, DW_AT_call_line),
		.call_discriminator = die_number(die, AT_GNU_DISCRIMINATOR),
		.call_file = die_number(die, DW_AT_call_file),
		.die = *die,
	};
	return scope;
}

/* Sets @scope if any of the call's code is in our range. */
static struct error *add_inlined_call(struct scope_walk *walk, Dwarf_Die *die,
				      const struct scope *parent, const struct scope **scope)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		start = max(start, walk->range->start);
		end = min(end, walk->range->end);
		if (start >= end)
			continue;
		*scope = *scope ?: scope_create(walk, die, parent);
		vector_push(&walk->ranges, (struct scope_range){ start, end, *scope });
	}
	return next < 0 ? dwarf_file_error(walk->dwarf) : NULL;
}

static struct error *walk_children(struct scope_walk *walk, Dwarf_Die *parent,
				   const struct scope *scope, int depth)
{
	struct error *err = NULL;
	Dwarf_Die die;
	int status;

	if (depth > MAX_DIE_DEPTH)
		return dwarf_file_too_deep(walk->dwarf);
	for (status = dwarf_child(parent, &die); !status && !err;
	     status = dwarf_siblingof(&die, &die)) {
		const struct scope *inner = NULL;

		switch (dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			err = add_inlined_call(walk, &die, scope, &inner);
			/* GCC's ranges for a call may leave out those of the calls within it. */
			if (!err && !inner && dwarf_haschildren(&die) > 0)
				inner = scope_create(walk, &die, scope);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			inner = scope;
			break;
		}
		/* A stack ends at its outermost nameless frame. */
		if (!err && inner && inner->name)
			err = walk_children(walk, &die, inner, depth + 1);
	}
	return err ?: status < 0 ? dwarf_file_error(walk->dwarf) : NULL;
}

/* Cuts the range wherever a scope's range starts or ends, then lets later ones cover earlier ones.
 */
static void paint(struct scope_map *map, const struct scope_walk *walk)
{
	u64_vector cuts __vector = {};

	vector_for_each(range, &walk->ranges) {
		vector_push(&cuts, range->start);
		vector_push(&cuts, range->end);
	}
	u64_vector_make_set(&cuts);
	vector_for_each(cut, &cuts)
		if (!vector_push(&map->cells, (struct scope_cell){ .start = *cut }))
			return;
	vector_for_each(range, &walk->ranges)
		for (size_t i = vector_bisect(&cuts, cut, *cut < range->start);
		     i < cuts.count && cuts.items[i] < range->end; i++)
			map->cells.items[i].scope = range->scope;
}

struct error *scope_map_init(struct scope_map *map, const struct function_range *range,
			     const struct dwarf_file *dwarf, struct string_pool *strings,
			     struct arena *arena)
{
	struct scope_walk walk = {
		.range = range, .dwarf = dwarf, .strings = strings, .arena = arena
	};
	Dwarf_Die die = range->die;
	struct scope_range body = { range->start, range->end, scope_create(&walk, &die, NULL) };

	*map = (struct scope_map){};
	vector_push(&walk.ranges, body);

	struct error *err = walk_children(&walk, &die, body.scope, 0);

	if (!err)
		paint(map, &walk);
	vector_deinit(&walk.ranges);
	return err ?: error_if_no_memory();
}

void scope_map_deinit(struct scope_map *map)
{
	vector_deinit(&map->cells);
}

const struct scope *scope_map_find(const struct scope_map *map, u64 address)
{
	const struct scope_cell *cell = vector_find_last(&map->cells, item, item->start <= address);

	return cell ? cell->scope : NULL;
}
