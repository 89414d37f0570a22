// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/binary/aarch64.h>
#include <profgen/binary/plt.h>

#define STUB_SIZE 16
#define SHORT_STUB_SIZE 8
#define AARCH64_LONG_STUB_SIZE 24
#define AARCH64_LANDING_PAD 0xd503245f /* bti c */

void plt_deinit(struct plt *plt)
{
	vector_deinit(&plt->slots);
}

/* A slot for an indirect function has no symbol, but the address of the function's resolver. */
static const char *resolver_name(const struct image *image, u64 address)
{
	const char *best = NULL;

	symbol_for_each_at(alias, &image->symbols, address)
		if (alias->type == STT_GNU_IFUNC &&
		    (!best || strspn(alias->name, "_") < strspn(best, "_")))
			best = alias->name;
	return best;
}

static void read_slots(struct plt *plt, const struct image *image, const char *section_name)
{
	const struct elf_file *file = image->executable;
	Elf_Data *relocations = elf_section_data(elf_file_section(file, section_name));
	Elf_Scn *symbols = elf_file_section(file, ".dynsym");
	u32 relative = file->header.e_machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
	u32 names = elf_section_header(symbols).sh_link;
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);
		struct plt_slot slot = { .address = relocation.r_offset };

		/* A large library has a great many of these, and no stub jumps through one. */
		if (GELF_R_TYPE(relocation.r_info) == relative)
			continue;
		if (!index)
			slot.name = resolver_name(image, relocation.r_addend);
		else if (gelf_getsym(elf_section_data(symbols), index, &symbol))
			slot.name = elf_strptr(file->elf, names, symbol.st_name);
		if (slot.name)
			vector_push(&plt->slots, slot);
	}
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

/* A short stub is the jump and a two-byte nop. In a static program, the header does not tell. */
static u64 x86_64_stub_size(const struct code_section *section)
{
	bool is_short = section->size >= SHORT_STUB_SIZE &&
			!memcmp(section->bytes, "\xff\x25", 2) &&
			!memcmp(section->bytes + 6, "\x66\x90", 2);
	/* The same, with the prefix for bounds checks. */
	bool is_bounded = section->size >= SHORT_STUB_SIZE &&
			  !memcmp(section->bytes, "\xf2\xff\x25", 3) && section->bytes[7] == 0x90;

	return is_short || is_bounded ? SHORT_STUB_SIZE : STUB_SIZE;
}

/* Each gives the extent of the stub around @offset, and returns the address of its slot or 0. */
static u64 x86_64_stub(const struct code_section *section, u64 offset, struct symbol *stub)
{
	stub->size = x86_64_stub_size(section);
	offset -= offset % stub->size;
	stub->address = section->address + offset;
	return x86_64_slot(
		cursor_over(section->bytes + offset, min(stub->size, section->size - offset)),
		stub->address);
}

static u32 word_at(const struct code_section *section, u64 offset)
{
	return offset < section->size && section->size - offset >= AARCH64_WORD ?
		       aarch64_word(section->bytes + offset) :
		       0;
}

/* If a stub starts at @offset, the offset of its `adrp x16`; else NO_ADDRESS. */
static u64 aarch64_stub_page(const struct code_section *section, u64 offset)
{
	if (word_at(section, offset - AARCH64_WORD) == AARCH64_LANDING_PAD)
		return NO_ADDRESS;
	if (word_at(section, offset) == AARCH64_LANDING_PAD)
		offset += AARCH64_WORD;
	return (word_at(section, offset) & 0x9f00001f) == 0x90000010 ? offset : NO_ADDRESS;
}

/* Branch protection makes stubs longer, so they are found by `adrp x16` and `ldr x17, [x16, N]`. */
static u64 aarch64_stub(const struct code_section *section, u64 offset, struct symbol *stub)
{
	u64 start = offset - offset % AARCH64_WORD, page;

	*stub = (struct symbol){ .address = section->address + start, .size = AARCH64_WORD };
	while ((page = aarch64_stub_page(section, start)) == NO_ADDRESS) {
		if (!start || offset - start >= AARCH64_LONG_STUB_SIZE - AARCH64_WORD)
			return 0;
		start -= AARCH64_WORD;
	}
	stub->address = section->address + start;
	while (stub->size < min((u64)AARCH64_LONG_STUB_SIZE, section->size - start) &&
	       aarch64_stub_page(section, start + stub->size) == NO_ADDRESS)
		stub->size += AARCH64_WORD;
	return aarch64_adr_value(word_at(section, page), section->address + page) +
	       aarch64_field(word_at(section, page + AARCH64_WORD), 10, 12) * sizeof(u64);
}

void plt_find(struct plt *plt, const struct image *image, u64 address, struct symbol *stub)
{
	const struct code_section *section = image_section(image, address);
	int machine = image->executable->header.e_machine;

	*stub = (struct symbol){};
	if (!code_section_is_plt(section) || (machine != EM_X86_64 && machine != EM_AARCH64))
		return;
	if (!plt->loaded) {
		read_slots(plt, image, ".rela.plt");
		read_slots(plt, image, ".rela.dyn");
		vector_sort(&plt->slots, u64_order);
		plt->loaded = true;
	}

	u64 wanted = (machine == EM_X86_64 ? x86_64_stub : aarch64_stub)(
		section, address - section->address, stub);
	const struct plt_slot *slot =
		vector_find(&plt->slots, item, compare(item->address, wanted));

	stub->name = slot ? slot->name : NULL;
}
