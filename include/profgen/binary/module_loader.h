/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A kernel module has no addresses until it is loaded. This does the loader's work on our private
 * mapping of the file, after which it reads like a linked one.
 */
#ifndef PROFGEN_MODULE_LOADER_H
#define PROFGEN_MODULE_LOADER_H

#include <profgen/binary/elf_file.h>

/* Where we load it. Addresses near 0 mean discarded or external code. */
#define MODULE_BASE 0x100000ULL

/* A kernel that cannot unload modules frees their exit code along with their init code. */
bool module_keeps_exit_code(const struct elf_file *module);

/*
 * Gives the sections of a module, or of its debug file, their addresses. @code_size, unless NULL,
 * gets that of the code which stays loaded, from MODULE_BASE on.
 */
__must_check struct error *module_lay_out(struct elf_file *file, bool keeps_exit, u64 *code_size);

/* Then this applies the relocations of the sections that are loaded, once. */
__must_check struct error *module_relocate_code(struct elf_file *file);

/* And this those of a debug section, to its inflated contents. */
__must_check struct error *module_relocate_section(const struct elf_file *file, Elf_Scn *section,
						   u8 *bytes, size_t size);

#endif
