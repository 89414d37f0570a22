/* SPDX-License-Identifier: GPL-2.0-only */
/* The symbols that Fedora and its kin leave in a stripped file, packed with xz. */
#ifndef PROFGEN_MINI_DEBUG_INFO_H
#define PROFGEN_MINI_DEBUG_INFO_H

#include <profgen/binary/elf_file.h>

/* The ELF file in the .gnu_debugdata of @executable, which is the caller's; or NULL. */
struct elf_file *mini_debug_info_open(const struct elf_file *executable);

#endif
