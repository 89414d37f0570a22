/* SPDX-License-Identifier: GPL-2.0-only */
/* Which inlined call, if any, each address of one function range belongs to. */
#ifndef PROFGEN_SCOPE_MAP_H
#define PROFGEN_SCOPE_MAP_H

#include <profgen/symbols/die_walk.h>
#include <profgen/symbols/function_index.h>

/* A function's body, or a copy of it inlined into `parent`. */
struct scope {
	const struct scope *parent;
	const struct function_range *range;
	const char *name; /* canonical and pooled; NULL if DWARF gives none */
	u32 declaration_line;
	u32 call_line, call_discriminator, call_file; /* in the parent; the file is a number */
	bool is_imported;			      /* inlined from another unit, at link time */
	Dwarf_Die die;
};

struct scope_cell {
	u64 start; /* it ends where the next one starts */
	const struct scope *scope;
};

struct scope_map {
	VECTOR(struct scope_cell) cells;
	size_t hint; /* where the last search ended */
};

/* What the inlined copies of one function have in common. */
struct abstract_origin {
	void *key; /* the address of its DIE */
	const char *name;
	u32 declaration_line;
};

/* Makes scope maps, fastest when those of one unit come together. It owns their scopes. */
struct scope_reader {
	const struct dwarf_file *dwarf;
	struct string_pool *strings;
	struct arena arena;
	struct die_walk entries;
	TABLE(struct abstract_origin) origins; /* met in the unit of the walk */
};

void scope_reader_deinit(struct scope_reader *reader);

/* @kept is the range that replaced a folded @range, or NULL. A failure leaves @map empty. */
__must_check struct error *scope_map_init(struct scope_map *map, const struct function_range *range,
					  const struct function_range *kept,
					  struct scope_reader *reader);
void scope_map_deinit(struct scope_map *map);

/* The innermost scope at @address, which lies in the range. */
const struct scope *scope_map_find(struct scope_map *map, u64 address);

#endif
