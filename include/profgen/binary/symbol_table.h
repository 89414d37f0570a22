/* SPDX-License-Identifier: GPL-2.0-only */
/* The ELF symbols that lie in code, by address. Their names point into the file. */
#ifndef PROFGEN_SYMBOL_TABLE_H
#define PROFGEN_SYMBOL_TABLE_H

#include <profgen/base/vector.h>
#include <profgen/binary/elf_file.h>

struct symbol {
	u64 address, size;
	const char *name;
	u32 number;	  /* in the file's table */
	u8 type, binding; /* STT_ and STB_ values */
};

typedef VECTOR(struct symbol) symbol_vector;

/* For a symbol_vector: by name, and then by address. */
int symbol_name_order(const void *left, const void *right);

/* Arm and RISC-V say where code and data begin with symbols such as $x and $d. */
struct mapping_symbol {
	u64 address;
	bool is_data;
};

struct symbol_table {
	symbol_vector symbols; /* without the mapping symbols */
	VECTOR(struct mapping_symbol) mapping;
	struct elf_file *packed; /* from .gnu_debugdata, or NULL */
	bool complete;		 /* from .symtab, not just the exported ones */
	bool fs_discriminators;	 /* LLVM's mark that it used flow-sensitive discriminators */
};

/* Reads either file's .symtab, or else .dynsym and .gnu_debugdata. @debug_file may be NULL. */
void symbol_table_init(struct symbol_table *table, const struct elf_file *executable,
		       const struct elf_file *debug_file);
void symbol_table_deinit(struct symbol_table *table);

#define symbol_for_each_at(symbol, table, start) \
	vector_for_each_match(symbol, &(table)->symbols, compare(symbol->address, start))

/* Whether another symbol of @table has the address of @symbol. */
bool symbol_has_alias(const struct symbol_table *table, const struct symbol *symbol);

/* Whether @address, in the section that starts at @section, is marked as data. */
bool symbol_table_is_data(const struct symbol_table *table, u64 section, u64 address);

#endif
