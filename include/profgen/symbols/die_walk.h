/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Steps through the entries of DWARF units in one pass. Few of them matter to us, and libdw's
 * dwarf_siblingof() looks up each one's abbreviation under a lock, and parses a subtree again at
 * each level. Abbreviations and the values of attributes still come from libdw.
 *
 * A walk remembers the abbreviations of the last unit that it was in. A zeroed one is ready.
 */
#ifndef PROFGEN_DIE_WALK_H
#define PROFGEN_DIE_WALK_H

#include <profgen/symbols/dwarf_file.h>

struct die_kind {
	u32 tag;
	bool has_children, has_sibling;
	bool has_code; /* DW_AT_low_pc or DW_AT_ranges */
};

struct die_entry {
	struct die_kind kind;
	const u8 *start;
	u64 sibling; /* its offset in the unit, or 0 */
};

/* Attributes of known size, and then one that must be read. */
struct attribute_run {
	u64 size;
	u32 form; /* 0 ends the entry */
	bool is_sibling;
};

struct abbreviation {
	u64 key; /* its code */
	Dwarf_Abbrev *source;
	struct die_kind kind; /* its tag is 0 until an entry uses it */
	size_t first_run;
};

struct die_walk {
	Dwarf_CU *unit;
	Dwarf_Die die;		/* any of the unit, by which libdw finds its abbreviations */
	Dwarf_Off table_offset; /* of the first abbreviation that is not yet listed */
	const u8 *unit_start;
	struct cursor in;
	bool met_address_offset; /* a form that libdw cannot read */
	Dwarf_Half version;
	u8 address_size, offset_size;
	TABLE(struct abbreviation) abbreviations;
	VECTOR(struct attribute_run) runs;
};

void die_walk_deinit(struct die_walk *walk);

/* Goes to the first child of @parent. False if it can have none. */
bool die_walk_start(struct die_walk *walk, const struct dwarf_file *dwarf, Dwarf_Die *parent);

/*
 * Reads an entry, or gives false after the last of its siblings. The caller must then read all its
 * children, if it has any, or else call die_walk_skip().
 */
bool die_walk_next(struct die_walk *walk, struct die_entry *entry);
void die_walk_skip(struct die_walk *walk, const struct die_entry *entry);

/* The entry for libdw. */
bool die_walk_get(struct die_walk *walk, const struct die_entry *entry, Dwarf_Die *die);

/* A failure ends the walk as if no entries were left. This tells the two apart. */
__must_check struct error *die_walk_check(const struct die_walk *walk,
					  const struct dwarf_file *dwarf);

#endif
