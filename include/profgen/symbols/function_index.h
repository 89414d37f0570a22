/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every function that DWARF gives an address, by llvm-profgen's rules: entries of one name are one
 * function with several ranges, across units too. Names live in the pool that was passed in.
 */
#ifndef PROFGEN_FUNCTION_INDEX_H
#define PROFGEN_FUNCTION_INDEX_H

#include <profgen/base/address_hints.h>
#include <profgen/symbols/dwarf_file.h>

struct extent {
	u64 start, end;
};

struct function {
	struct {
		const char *name;
	} key;
	const char *canonical_name; /* NULL until debug_info_name() is asked */
	VECTOR(struct extent) extents;
};

struct unit {
	Dwarf_Die die; /* for split DWARF, the skeleton */
	const char *producer;
	/* No function has a first line or a mangled name, as with -gline-tables-only. */
	bool is_bare;
};

static inline bool unit_is_rust(const struct unit *unit)
{
	return unit->producer && strstr(unit->producer, "rustc version");
}

struct function_range {
	u64 start, end;
	u32 function, unit; /* indices */
	u32 order;	    /* in the DWARF */
	bool is_entry;	    /* a branch to its start is a call */
	bool is_folded;	    /* it is in the index's `folded` */
	bool is_shared;	    /* it is folded, or another is folded into it */
	Dwarf_Die die;
};

/* Code whose unit is in a .dwo file that cannot be found. */
struct lost_range {
	u64 start, end;
	u32 unit;
};

struct function_index {
	VECTOR(struct unit) units;
	TABLE(struct function) functions;
	VECTOR(struct function_range) ranges; /* by start, no two alike */
	struct address_hints hints;	      /* for those */
	/* Functions that the linker replaced by one of `ranges` with the same code. By start. */
	VECTOR(struct function_range) folded;
	VECTOR(struct lost_range) lost;
};

/* Needs function_index_deinit() even on failure. */
__must_check struct error *function_index_init(struct function_index *index,
					       const struct dwarf_file *dwarf,
					       const struct image *image,
					       struct string_pool *strings);
/*
 * Makes @index a copy of @dwarf, which may be NULL, with its names in @strings. With @by_symbols,
 * the symbol table gives the functions that @dwarf lacks or has in bare units. It has no units or
 * DIEs to look up.
 */
void function_index_extend(struct function_index *index, const struct function_index *dwarf,
			   const struct image *image, bool by_symbols, struct string_pool *strings);
void function_index_deinit(struct function_index *index);

/* The range that holds @address, or NULL. */
const struct function_range *function_index_find(const struct function_index *index, u64 address);

/* The range that a branch to @address calls, or NULL if that is no call. */
const struct function_range *function_index_entry(const struct function_index *index, u64 address);

/* Whether @address is in a function of a unit that is not bare. @index may be NULL. */
bool function_index_describes(const struct function_index *index, u64 address);

/* Sets the flag, among one for each function, of the one that holds @address. */
static inline void function_index_mark(const struct function_index *index, u64 address, bool *marks)
{
	const struct function_range *range = function_index_find(index, address);

	if (range)
		marks[range->function] = true;
}

static inline const struct function *function_of(const struct function_index *index,
						 const struct function_range *range)
{
	return &index->functions.items[range->function];
}

/* Numbers the ranges, and after them the folded ones. */
static inline size_t function_index_slot(const struct function_index *index,
					 const struct function_range *range)
{
	return range->is_folded ? index->ranges.count + (range - index->folded.items) :
				  (size_t)(range - index->ranges.items);
}

static inline size_t function_index_slots(const struct function_index *index)
{
	return index->ranges.count + index->folded.count;
}

/* Given a range of `ranges`, and then each result, gives those folded into it, and then NULL. */
const struct function_range *function_index_next_folded(const struct function_index *index,
							const struct function_range *range);

#endif
