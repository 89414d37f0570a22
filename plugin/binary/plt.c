// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/path.h>
#include <profgen/plt.h>

#define STUB_SIZE 16
#define SHORT_STUB_SIZE 8

void plt_deinit(struct plt *plt)
{
	vector_deinit(&plt->slots);
}

/* A slot for an indirect function has no symbol, but the address of the function's resolver. */
static const char *resolver_name(const struct image *image, u64 address)
{
	const struct symbol_table *table = &image->symbols;
	const char *best = NULL;

	for (size_t i = symbol_table_from(table, address);
	     i < table->symbols.count && table->symbols.items[i].address == address; i++) {
		const struct symbol *alias = &table->symbols.items[i];

		if (alias->type == STT_GNU_IFUNC &&
		    (!best || strspn(alias->name, "_") < strspn(best, "_")))
			best = alias->name;
	}
	return best;
}

static bool read_slots(struct plt *plt, const struct image *image, const char *section_name)
{
	const struct elf_file *file = image->executable;
	Elf_Data *relocations = elf_getdata(elf_file_section(file, section_name), NULL);
	Elf_Scn *symbols = elf_file_section(file, ".dynsym");
	GElf_Shdr header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	elf_file_describe(file, symbols, &header);
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);
		struct plt_slot slot = { .address = relocation.r_offset };

		if (!index)
			slot.name = resolver_name(image, relocation.r_addend);
		else if (gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
			slot.name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
		if (slot.name && !vector_push(&plt->slots, slot))
			return false;
	}
	return true;
}

/* Every kind of x86-64 stub holds `jmp *SLOT(%rip)`. */
static u64 x86_64_slot(struct cursor stub, u64 address)
{
	const u8 *jump = memmem(stub.at, cursor_left(&stub), "\xff\x25", 2);

	if (!jump)
		return 0;

	u64 end = jump + 6 - stub.at;

	cursor_bytes(&stub, end - 4);
	return address + end + (s32)cursor_integer(&stub, 4);
}

/* `adrp x16, PAGE` and `ldr x17, [x16, OFFSET]`, perhaps after a landing pad. */
static u64 aarch64_slot(struct cursor stub, u64 address)
{
	for (; cursor_left(&stub) >= 8; address += 4) {
		u32 adrp = cursor_integer(&stub, 4);

		if ((adrp & 0x9f00001f) != 0x90000010)
			continue;

		s64 pages = (s32)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;

		return (address & ~0xfffULL) + pages * 4096 +
		       (cursor_integer(&stub, 4) >> 10 & 0xfff) * 8;
	}
	return 0;
}

/* A short stub is the jump and a two-byte nop. In a static program, the header does not tell. */
static u64 stub_size(const struct code_section *section)
{
	bool is_short = section->size >= SHORT_STUB_SIZE &&
			!memcmp(section->bytes, "\xff\x25", 2) &&
			!memcmp(section->bytes + 6, "\x66\x90", 2);
	/* The same, with the prefix for bounds checks. */
	bool is_bounded = section->size >= SHORT_STUB_SIZE &&
			  !memcmp(section->bytes, "\xf2\xff\x25", 3) && section->bytes[7] == 0x90;

	return is_short || is_bounded ? SHORT_STUB_SIZE : STUB_SIZE;
}

struct error *plt_find(struct plt *plt, const struct image *image, u64 address, struct symbol *stub)
{
	const struct code_section *section = image_section(image, address);
	int machine = image->executable->header.e_machine;

	*stub = (struct symbol){};
	if (!section || !(has_prefix(section->name, ".plt") || !strcmp(section->name, ".iplt")) ||
	    (machine != EM_X86_64 && machine != EM_AARCH64))
		return NULL;
	if (!plt->loaded) {
		if (!read_slots(plt, image, ".rela.plt") || !read_slots(plt, image, ".rela.dyn"))
			return &error_no_memory;
		vector_sort(&plt->slots, u64_order);
		plt->loaded = true;
	}
	stub->size = stub_size(section);

	u64 offset = (address - section->address) / stub->size * stub->size;
	struct cursor bytes =
		cursor_over(section->bytes + offset, min(stub->size, section->size - offset));

	stub->address = section->address + offset;

	u64 wanted = (machine == EM_X86_64 ? x86_64_slot : aarch64_slot)(bytes, stub->address);
	const struct plt_slot *slot = vector_find_last(&plt->slots, item, item->address <= wanted);

	stub->name = slot && slot->address == wanted ? slot->name : NULL;
	return NULL;
}
