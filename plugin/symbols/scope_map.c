// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include <profgen/base/sort.h>
#include <profgen/binary/name_suffix.h>
#include <profgen/symbols/scope_map.h>

/* libdw's dwarf.h lacks it. */
#define AT_GNU_DISCRIMINATOR 0x2136

struct scope_range {
	u64 start, end;
	const struct scope *scope;
};

struct scope_walk {
	const struct function_range *range;
	struct scope_reader *reader;
	VECTOR(struct scope_range) ranges; /* callers before what they inline */
	/*
	 * The inlined calls of a folded function have lost their addresses. A first walk lists
	 * those of its replacement, and they lend theirs, in order.
	 */
	Dwarf_Die kept;
	VECTOR(Dwarf_Die) lenders;
	size_t lent;
	bool lists_lenders;
};

/* A function or inlined call that the walk is in. It gets a scope once it proves to have code. */
struct open_scope {
	struct open_scope *parent;
	Dwarf_Die die;
	const struct scope *scope;
};

struct call_attributes {
	Dwarf_Word line, discriminator, file;
	Dwarf_Die origin;
	bool overrides_origin;
};

static int note_attribute(Dwarf_Attribute *attribute, void *argument)
{
	struct call_attributes *call = argument;

	switch (dwarf_whatattr(attribute)) {
	case DW_AT_call_line:
		dwarf_formudata(attribute, &call->line);
		break;
	case AT_GNU_DISCRIMINATOR:
		dwarf_formudata(attribute, &call->discriminator);
		break;
	case DW_AT_call_file:
		dwarf_formudata(attribute, &call->file);
		break;
	case DW_AT_abstract_origin:
		call->overrides_origin |= !dwarf_formref_die(attribute, &call->origin);
		break;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
	case DW_AT_name:
	case DW_AT_decl_line:
		call->overrides_origin = true;
		break;
	}
	return DWARF_CB_OK;
}

static const struct abstract_origin *find_origin(struct scope_reader *reader, Dwarf_Die *die)
{
	struct abstract_origin *origin = table_get(&reader->origins, &die->addr);

	if (origin->name)
		return origin;

	const char *name = die_function_name(die);

	if (name)
		origin->name = string_pool_add_bytes(reader->strings, name, canonical_length(name));
	origin->declaration_line = die_number(*die, DW_AT_decl_line);
	return origin;
}

/* NULL within a nameless inlined call: a stack ends at its outermost nameless frame. */
static const struct scope *scope_of(struct scope_walk *walk, struct open_scope *open)
{
	const struct scope *parent = NULL;
	struct call_attributes call = {};

	if (open->scope)
		return open->scope;
	if (open->parent &&
	    (!(parent = scope_of(walk, open->parent)) || (parent->parent && !parent->name)))
		return NULL;
	dwarf_getattrs(&open->die, note_attribute, &call, 0);

	const struct abstract_origin *origin =
		find_origin(walk->reader,
			    call.origin.addr && !call.overrides_origin ? &call.origin : &open->die);
	struct scope *scope = arena_allocate(&walk->reader->arena, sizeof(*scope));

	*scope = (struct scope){
		.parent = parent,
		.range = walk->range,
		.name = origin->name,
		.declaration_line = origin->declaration_line,
		.call_line = call.line,
		.call_discriminator = call.discriminator,
		.call_file = call.file,
		.is_imported = call.origin.addr && call.origin.cu != open->die.cu,
		.die = open->die,
	};
	return open->scope = scope;
}

static bool is_same_function(Dwarf_Die call, Dwarf_Die function)
{
	return !strcmp(die_function_name(&call) ?: "", die_function_name(&function) ?: "");
}

/* One of the two functions may be just the other, inlined. That call has no partner. */
static Dwarf_Die *next_lender(struct scope_walk *walk, const struct open_scope *call)
{
	if (is_same_function(call->die, walk->kept))
		return &walk->kept;
	return walk->lent < walk->lenders.count ? &walk->lenders.items[walk->lent++] : NULL;
}

static struct error *add_inlined_call(struct scope_walk *walk, struct open_scope *call)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;
	Dwarf_Die *placed = &call->die;

	if (walk->lists_lenders) {
		if (!is_same_function(call->die, walk->range->die))
			vector_push(&walk->lenders, call->die);
		return NULL;
	}
	if (walk->range->is_folded && !(placed = next_lender(walk, call)))
		return NULL;
	while ((next = dwarf_ranges(placed, next, &base, &start, &end)) > 0) {
		start = max(start, walk->range->start);
		end = min(end, walk->range->end);
		if (start < end && scope_of(walk, call))
			vector_push(&walk->ranges, (struct scope_range){ start, end, call->scope });
	}
	return next < 0 ? dwarf_file_error(walk->reader->dwarf) : NULL;
}

static bool is_block(u32 tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static struct error *walk_children(struct scope_walk *walk, struct open_scope *open,
				   bool has_children, int depth)
{
	struct die_walk *entries = &walk->reader->entries;
	struct die_entry entry;
	struct error *err;

	if (depth > MAX_DIE_DEPTH)
		return dwarf_file_too_deep(walk->reader->dwarf);
	while (has_children && die_walk_next(entries, &entry)) {
		bool is_call = entry.kind.tag == DW_TAG_inlined_subroutine;
		struct open_scope call = { .parent = open };

		if (is_call && die_walk_get(entries, &entry, &call.die) &&
		    (err = add_inlined_call(walk, &call)))
			return err;
		/* GCC's ranges for a call may leave out those of the calls within it. */
		if (!is_call && !is_block(entry.kind.tag))
			die_walk_skip(entries, &entry);
		else if ((err = walk_children(walk, is_call ? &call : open, entry.kind.has_children,
					      depth + 1)))
			return err;
	}
	return NULL;
}

/* Cuts the range at each end of a scope, and then lets later scopes cover earlier ones. */
static void paint(struct scope_map *map, const struct scope_walk *walk)
{
	u64_vector cuts __vector = {};
	size_t first = 0;

	vector_for_each(range, &walk->ranges) {
		vector_push(&cuts, range->start);
		vector_push(&cuts, range->end);
	}
	u64_vector_make_set(&cuts);
	vector_reserve(&map->cells, cuts.count);
	vector_for_each(cut, &cuts)
		vector_push(&map->cells, (struct scope_cell){ .start = *cut });
	vector_for_each(range, &walk->ranges) {
		first = vector_bisect_near(&cuts, first, cut, *cut < range->start);
		for (size_t i = first; i < cuts.count && cuts.items[i] < range->end; i++)
			map->cells.items[i].scope = range->scope;
	}
}

void scope_reader_deinit(struct scope_reader *reader)
{
	arena_deinit(&reader->arena);
	die_walk_deinit(&reader->entries);
	table_deinit(&reader->origins);
}

static struct error *walk_function(struct scope_walk *walk, struct open_scope *body)
{
	struct scope_reader *reader = walk->reader;
	bool has_children = die_walk_start(&reader->entries, reader->dwarf, &body->die);

	return walk_children(walk, body, has_children, 0) ?:
		       die_walk_check(&reader->entries, reader->dwarf);
}

struct error *scope_map_init(struct scope_map *map, const struct function_range *range,
			     const struct function_range *kept, struct scope_reader *reader)
{
	struct scope_walk walk = { .range = range, .reader = reader };
	struct open_scope body = { .die = range->die };
	struct error *err = NULL;

	*map = (struct scope_map){};
	if (body.die.cu != reader->entries.unit)
		table_deinit(&reader->origins);
	scope_of(&walk, &body);
	vector_push(&walk.ranges, (struct scope_range){ range->start, range->end, body.scope });
	if (kept) {
		walk.kept = kept->die;
		walk.lists_lenders = true;
		err = walk_function(&walk, &(struct open_scope){ .die = kept->die });
		walk.lists_lenders = false;
	}
	if (!err && !(err = walk_function(&walk, &body)))
		paint(map, &walk);
	vector_deinit(&walk.lenders);
	vector_deinit(&walk.ranges);
	return err;
}

void scope_map_deinit(struct scope_map *map)
{
	vector_deinit(&map->cells);
}

const struct scope *scope_map_find(struct scope_map *map, u64 address)
{
	map->hint = vector_bisect_near(&map->cells, map->hint, cell, cell->start <= address);
	return map->hint ? map->cells.items[map->hint - 1].scope : NULL;
}
