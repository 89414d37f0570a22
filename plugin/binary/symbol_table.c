// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/base/sort.h>
#include <profgen/binary/symbol_table.h>

#include "mini_debug_info.h"

static int symbol_order(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->address, b->address) ?: strcmp(a->name, b->name);
}

int symbol_name_order(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return strcmp(a->name, b->name) ?: compare(a->address, b->address);
}

/* Empty data before code has the code's address, so code comes last. */
static int mapping_order(const void *left, const void *right)
{
	const struct mapping_symbol *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(b->is_data, a->is_data);
}

static void add_symbol(struct symbol_table *table, int machine, struct symbol symbol)
{
	bool is_label = symbol.type == STT_NOTYPE && symbol.binding == STB_LOCAL;

	if (is_label && symbol.name[0] == '$' &&
	    (machine == EM_AARCH64 || machine == EM_ARM || machine == EM_RISCV)) {
		vector_push(&table->mapping,
			    (struct mapping_symbol){ symbol.address, symbol.name[1] == 'd' });
		return;
	}
	/* The assembler's own labels are kept there for the linker's relaxation. */
	if (is_label && machine == EM_RISCV && has_prefix(symbol.name, ".L"))
		return;
	/* The lowest bit says that a function is Thumb code. */
	if (machine == EM_ARM && (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC))
		symbol.address &= ~1ULL;
	vector_push(&table->symbols, symbol);
}

static void read_symbols(struct symbol_table *table, const struct elf_file *file, Elf_Scn *section)
{
	Elf_Data *data = elf_section_data(section);
	u32 names = elf_section_header(section).sh_link;
	GElf_Sym entry;

	for (int i = 0; gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = {
			.address = entry.st_value,
			.size = entry.st_size,
			.name = elf_strptr(file->elf, names, entry.st_name),
			.number = i,
			.type = GELF_ST_TYPE(entry.st_info),
			.binding = GELF_ST_BIND(entry.st_info),
		};
		GElf_Shdr home = elf_section_header(elf_getscn(file->elf, entry.st_shndx));

		if (!symbol.name || entry.st_shndx == SHN_UNDEF)
			continue;
		if (file->header.e_type == ET_REL)
			symbol.address += home.sh_addr;
		if (!(home.sh_flags & SHF_EXECINSTR))
			table->fs_discriminators |=
				!strcmp(symbol.name, "__llvm_fs_discriminator__");
		else
			add_symbol(table, file->header.e_machine, symbol);
	}
}

void symbol_table_init(struct symbol_table *table, const struct elf_file *executable,
		       const struct elf_file *debug_file)
{
	/* The debug file comes first, since stripping may have taken only the local symbols. */
	const struct elf_file *file =
		debug_file && elf_file_section(debug_file, ".symtab") ? debug_file : executable;
	Elf_Scn *section = elf_file_section(file, ".symtab");

	*table = (struct symbol_table){ .complete = section };
	read_symbols(table, file, section ?: elf_file_section(file, ".dynsym"));
	if (!section && (table->packed = mini_debug_info_open(file)))
		read_symbols(table, table->packed, elf_file_section(table->packed, ".symtab"));
	vector_sort_by(&table->symbols, address, symbol_order);
	vector_sort_by(&table->mapping, address, mapping_order);
}

void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->symbols);
	vector_deinit(&table->mapping);
	elf_file_close(table->packed);
}

bool symbol_table_is_data(const struct symbol_table *table, u64 section, u64 address)
{
	const struct mapping_symbol *mark =
		vector_find_last(&table->mapping, item, item->address <= address);

	return mark && mark->is_data && mark->address >= section;
}

bool symbol_has_alias(const struct symbol_table *table, const struct symbol *symbol)
{
	return (symbol != table->symbols.items && symbol[-1].address == symbol->address) ||
	       (symbol != vector_last(&table->symbols) && symbol[1].address == symbol->address);
}
