// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/symbol_table.h>

static int symbol_order(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->address, b->address) ?: strcmp(a->name, b->name);
}

static struct error *read_symbols(struct symbol_table *table, const struct elf_file *file,
				  Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header, home;
	GElf_Sym entry;

	elf_file_describe(file, section, &header);
	for (int i = 0; gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = {
			.address = entry.st_value,
			.size = entry.st_size,
			.name = elf_strptr(file->elf, header.sh_link, entry.st_name),
			.type = GELF_ST_TYPE(entry.st_info),
			.binding = GELF_ST_BIND(entry.st_info),
		};

		if (!symbol.name || entry.st_shndx == SHN_UNDEF)
			continue;
		if (!gelf_getshdr(elf_getscn(file->elf, entry.st_shndx), &home))
			home = (GElf_Shdr){};
		if (file->header.e_type == ET_REL)
			symbol.address += home.sh_addr;
		if (!(home.sh_flags & SHF_EXECINSTR))
			table->fs_discriminators |=
				!strcmp(symbol.name, "__llvm_fs_discriminator__");
		else if (!vector_push(&table->symbols, symbol))
			return &error_no_memory;
	}
	vector_sort(&table->symbols, symbol_order);
	return NULL;
}

struct error *symbol_table_init(struct symbol_table *table, const struct elf_file *executable,
				const struct elf_file *debug_file)
{
	/* The debug file comes first, since stripping may have taken only the local symbols. */
	const struct elf_file *file =
		debug_file && elf_file_section(debug_file, ".symtab") ? debug_file : executable;
	Elf_Scn *section = elf_file_section(file, ".symtab");

	*table = (struct symbol_table){ .complete = section };
	return read_symbols(table, file, section ?: elf_file_section(file, ".dynsym"));
}

void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->symbols);
}

size_t symbol_table_from(const struct symbol_table *table, u64 address)
{
	return vector_bisect(&table->symbols, symbol, symbol->address < address);
}
