// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include <profgen/base/path.h>
#include <profgen/binary/module_loader.h>

/* What the module imports: outside its code, but within reach of a branch. */
#define IMPORT_ADDRESS 0x1000
#define MAX_MODULE_SIZE (1ULL << 30)
#define BRANCH26_MASK ((1U << 26) - 1)

struct relocation_kind {
	u32 machine;
	u32 type;
	u8 size; /* of the field */
	enum {
		ABSOLUTE,
		RELATIVE,
		BRANCH26
	} form;
};

static const struct relocation_kind relocation_kinds[] = {
	{ EM_X86_64, R_X86_64_NONE, 0, ABSOLUTE },
	{ EM_X86_64, R_X86_64_64, 8, ABSOLUTE },
	{ EM_X86_64, R_X86_64_32, 4, ABSOLUTE },
	{ EM_X86_64, R_X86_64_32S, 4, ABSOLUTE },
	{ EM_X86_64, R_X86_64_PC32, 4, RELATIVE },
	{ EM_X86_64, R_X86_64_PLT32, 4, RELATIVE },
	{ EM_X86_64, R_X86_64_PC64, 8, RELATIVE },
	{ EM_AARCH64, R_AARCH64_NONE, 0, ABSOLUTE },
	{ EM_AARCH64, R_AARCH64_ABS64, 8, ABSOLUTE },
	{ EM_AARCH64, R_AARCH64_ABS32, 4, ABSOLUTE },
	{ EM_AARCH64, R_AARCH64_PREL64, 8, RELATIVE },
	{ EM_AARCH64, R_AARCH64_PREL32, 4, RELATIVE },
	{ EM_AARCH64, R_AARCH64_CALL26, 4, BRANCH26 },
	{ EM_AARCH64, R_AARCH64_JUMP26, 4, BRANCH26 },
};

static struct error *corrupt(const struct elf_file *file)
{
	return error_failure("the module %s is corrupt; copy or build it again", file->path);
}

static struct error *too_large(const struct elf_file *file)
{
	return error_failure(
		"the module %s is corrupt, or loads more than %llu GiB, which is the limit; copy or build it again",
		file->path, MAX_MODULE_SIZE >> 30);
}

bool module_keeps_exit_code(const struct elf_file *module)
{
	struct cursor info = elf_file_contents(module, elf_file_section(module, ".modinfo"));
	const char flag[] = " mod_unload ";

	return info.at && memmem(info.at, cursor_left(&info), flag, strlen(flag));
}

static bool place_section(Elf_Scn *section, GElf_Shdr *header, u64 *size)
{
	u64 alignment = header->sh_addralign ?: 1;

	if (alignment > MAX_MODULE_SIZE || header->sh_size > MAX_MODULE_SIZE)
		return false;
	*size = (*size + alignment - 1) / alignment * alignment;
	header->sh_addr = MODULE_BASE + *size;
	*size += header->sh_size;
	return *size <= MAX_MODULE_SIZE && gelf_update_shdr(section, header);
}

/* Places either the code that stays loaded, in the order of the file, or all the rest. */
static bool place_sections(struct elf_file *file, bool keeps_exit, bool resident, u64 *size)
{
	bool past_stubs = false;

	elf_for_each_section(section, file->elf) {
		/* The loader chooses the size of these, so what follows them could be anywhere. */
		past_stubs |= !strcmp(section.name, ".plt") ||
			      !strcmp(section.name, ".text.ftrace_trampoline");

		bool stays = section.header.sh_flags & SHF_EXECINSTR && !past_stubs &&
			     !has_prefix(section.name, ".init") &&
			     (keeps_exit || !has_prefix(section.name, ".exit"));

		if (section.header.sh_flags & SHF_ALLOC && stays == resident &&
		    !place_section(section.handle, &section.header, size))
			return false;
	}
	return true;
}

struct error *module_lay_out(struct elf_file *file, bool keeps_exit, u64 *code_size)
{
	u64 size = 0;

	if ((file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64) ||
	    file->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return error_failure(
			"cannot load the module %s (ELF machine %d); only x86-64 and little-endian AArch64 are supported",
			file->path, file->header.e_machine);
	if (!place_sections(file, keeps_exit, true, &size))
		return too_large(file);
	if (code_size)
		*code_size = size;
	return place_sections(file, keeps_exit, false, &size) ? NULL : too_large(file);
}

static const struct relocation_kind *kind_of(const struct elf_file *file, u32 type)
{
	array_for_each(kind, relocation_kinds)
		if (kind->machine == file->header.e_machine && kind->type == type)
			return kind;
	return NULL;
}

static u64 symbol_address(const struct elf_file *file, const GElf_Sym *symbol)
{
	if (symbol->st_shndx == SHN_UNDEF)
		return IMPORT_ADDRESS;
	return symbol->st_value +
	       elf_section_header(elf_getscn(file->elf, symbol->st_shndx)).sh_addr;
}

static void store(u8 *field, const struct relocation_kind *kind, u64 value)
{
	if (kind->form == BRANCH26)
		value = ((u32)field[3] << 24 & ~BRANCH26_MASK) | (value >> 2 & BRANCH26_MASK);
	for (int i = 0; i < kind->size; i++)
		field[i] = value >> 8 * i;
}

static struct error *apply_list(const struct elf_file *file, Elf_Scn *list, const GElf_Shdr *header,
				const GElf_Shdr *target, u8 *bytes, size_t size)
{
	Elf_Data *entries = elf_section_data(list);
	Elf_Data *symbols = elf_section_data(elf_getscn(file->elf, header->sh_link));
	GElf_Rela entry;
	GElf_Sym symbol;

	if (!entries)
		return corrupt(file);
	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		const struct relocation_kind *kind = kind_of(file, GELF_R_TYPE(entry.r_info));

		/* In code, the other kinds lead to data. */
		if (!kind && target->sh_flags & SHF_ALLOC)
			continue;
		if (!kind)
			return error_failure(
				"the debug info of %s has a relocation of type %u, which we cannot apply",
				file->path, (u32)GELF_R_TYPE(entry.r_info));
		if (!gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol) ||
		    saturating_add(entry.r_offset, kind->size) > size)
			return corrupt(file);
		store(bytes + entry.r_offset, kind,
		      symbol_address(file, &symbol) + entry.r_addend -
			      (kind->form != ABSOLUTE ? target->sh_addr + entry.r_offset : 0));
	}
	return NULL;
}

/* The next list of relocations after @list, or NULL. */
static Elf_Scn *next_list(const struct elf_file *file, Elf_Scn *list, GElf_Shdr *header,
			  GElf_Shdr *target)
{
	while ((list = elf_nextscn(file->elf, list)))
		if (gelf_getshdr(list, header) && header->sh_type == SHT_RELA &&
		    gelf_getshdr(elf_getscn(file->elf, header->sh_info), target) &&
		    target->sh_type != SHT_NOBITS)
			break;
	return list;
}

struct error *module_relocate_code(struct elf_file *file)
{
	GElf_Shdr header, target;
	struct error *err = NULL;

	for (Elf_Scn *list = NULL; !err && (list = next_list(file, list, &header, &target));) {
		if (!(target.sh_flags & SHF_ALLOC) || target.sh_type != SHT_PROGBITS)
			continue;

		Elf_Data *data = elf_section_data(elf_getscn(file->elf, header.sh_info));

		err = data ? apply_list(file, list, &header, &target, data->d_buf, data->d_size) :
			     corrupt(file);
	}
	return err;
}

struct error *module_relocate_section(const struct elf_file *file, Elf_Scn *section, u8 *bytes,
				      size_t size)
{
	GElf_Shdr header, target;
	struct error *err = NULL;

	for (Elf_Scn *list = NULL; !err && (list = next_list(file, list, &header, &target));)
		if (header.sh_info == elf_ndxscn(section))
			err = apply_list(file, list, &header, &target, bytes, size);
	return err;
}
