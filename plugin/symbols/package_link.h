/* SPDX-License-Identifier: GPL-2.0-only */
/* libdw finds a .dwp package only beside its binary, so this puts the two in a temporary folder. */
#ifndef PROFGEN_PACKAGE_LINK_H
#define PROFGEN_PACKAGE_LINK_H

#include <profgen/base/memory.h>
#include <profgen/binary/elf_file.h>

/* A zeroed one is empty. */
struct package_link {
	char *folder, *binary, *package;
	struct memory_hook hook;
};

/* `binary` is then the path to open in the place of @file's. */
__must_check struct error *package_link_init(struct package_link *link, const struct elf_file *file,
					     const char *package);

/* Removes the folder. What is open stays readable. */
void package_link_deinit(struct package_link *link);

/* Whether this libdw reads packages at all. */
bool package_is_readable(void);

#endif
