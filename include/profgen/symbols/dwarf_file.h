/* SPDX-License-Identifier: GPL-2.0-only */
/* The DWARF of an image, opened for libdw with only the sections that profiles need inflated. */
#ifndef PROFGEN_DWARF_FILE_H
#define PROFGEN_DWARF_FILE_H

#include <elfutils/libdw.h>

#include <profgen/symbols/debug_sections.h>

struct dwarf_file {
	struct elf_file *file; /* our own handle, so that another thread may use the image's */
	Dwarf *dwarf;
	struct debug_sections sections;
	struct dwarf_file *supplement; /* what dwz moved out, or NULL */
};

/* Needs dwarf_file_deinit() even on failure. */
__must_check struct error *dwarf_file_init(struct dwarf_file *dwarf, const struct image *image,
					   const string_vector *debug_dirs);
void dwarf_file_deinit(struct dwarf_file *dwarf);

__error struct error *dwarf_file_unreadable(const struct dwarf_file *dwarf, const char *reason);

/* An error for libdw's last failure in this thread. */
__error struct error *dwarf_file_error(const struct dwarf_file *dwarf);

/* Entries nested deeper than this are refused, since we recurse. */
#define MAX_DIE_DEPTH 2000

__error struct error *dwarf_file_too_deep(const struct dwarf_file *dwarf);

/* The linkage name of a subprogram or inlined call, else its plain name, else NULL. */
const char *die_function_name(Dwarf_Die *die);

/* The value of an attribute of @die or of its declaration, or 0. */
u32 die_number(Dwarf_Die die, unsigned int name);

#endif
