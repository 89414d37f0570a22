/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The DWARF sections that profiles need, inflated and relocated, as an ELF handle for libdw.
 * libelf has no way to be given a section's contents, so those that we inflate or relocate go into
 * a small ELF image of our own.
 */
#ifndef PROFGEN_DEBUG_SECTIONS_H
#define PROFGEN_DEBUG_SECTIONS_H

#include <profgen/symbols/line_table.h>

struct debug_sections {
	struct elf_file *file; /* not owned */
	bool relocatable;
	Elf *elf; /* of the copy, or else the file's */
	u8 *copy; /* or NULL */
	struct cursor info;
	struct line_sections lines;
};

/* A relocatable @file must have been laid out. Needs debug_sections_deinit() even on failure. */
__must_check struct error *debug_sections_init(struct debug_sections *sections,
					       struct elf_file *file, bool relocatable);
void debug_sections_deinit(struct debug_sections *sections);

/*
 * Gives the copy up for the file's own handle, which libelf inflates more slowly. Only with that
 * does libdw know in which folder to look for .dwo and .dwp files.
 */
__must_check struct error *debug_sections_use_file(struct debug_sections *sections);

#endif
