/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file, mapped for reading. Pointers into it last until it is closed. */
#ifndef PROFGEN_ELF_FILE_H
#define PROFGEN_ELF_FILE_H

#include <gelf.h>
#include <sys/stat.h>

#include <profgen/base/build_id.h>
#include <profgen/base/cursor.h>
#include <profgen/base/error.h>

struct elf_file {
	char *path;
	int fd;
	struct stat status;
	Elf *elf;
	char *memory; /* its contents, if it has no file */
	bool is_writable;
	GElf_Ehdr header;
	struct build_id build_id;
};

__must_check struct error *elf_file_open(const char *path, struct elf_file **file);
/* Takes over @bytes, which are on the heap. NULL if they are not ELF. */
struct elf_file *elf_file_from_memory(char *bytes, size_t size);
void elf_file_close(struct elf_file *file);

/* Maps the file again, privately and writable. That voids pointers into it, the first time. */
__must_check struct error *elf_file_make_writable(struct elf_file *file);

/* Each file holds a descriptor, so this lifts the process's soft limit on those to the hard one. */
void elf_file_allow_many(void);

/* Opens @path if it is ELF and, unless @build_id is empty, that build. Else NULL. */
struct elf_file *elf_file_try(const char *path, const struct build_id *build_id);

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header; /* zeroed if it cannot be read */
	const char *name;
};

/* Moves @section, which is zeroed at first, on to the next. False after the last. */
bool elf_next_section(Elf *elf, struct elf_section *section);

#define elf_for_each_section(section, elf) \
	for (struct elf_section section = {}; elf_next_section(elf, &section);)

/* Keeps libdw, which inflates every section that it sees, from this one of a writable file. */
void elf_section_hide(struct elf_section *section);

/* The header of @section, which may be NULL; zeroed if there is none. */
GElf_Shdr elf_section_header(Elf_Scn *section);

/* The section of this name if the file has its contents, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);

/* elf_getdata(), under memory_watch(). */
Elf_Data *elf_section_data(Elf_Scn *section);

/* The contents of @section; empty for NULL. */
struct cursor elf_file_contents(const struct elf_file *file, Elf_Scn *section);

/* elf_file_section() for ".debug_NAME", which old toolchains call ".zdebug_NAME". */
Elf_Scn *elf_file_debug_section(const struct elf_file *file, const char *name);

/* Whether it is a program rather than a library. */
bool elf_file_is_program(const struct elf_file *file);

#endif
