// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/binary/kernel_image.h>

/* A table that has a section in a module, and lies between two symbols in vmlinux. */
struct patch_table {
	const char *section, *start, *stop;
	size_t entry_size;
	bool relative; /* an entry starts with a 32-bit distance to its site, not the address */
};

static const struct patch_table patch_tables[] = {
	{ "__mcount_loc", "__start_mcount_loc", "__stop_mcount_loc", 8, false },
	{ "__jump_table", "__start___jump_table", "__stop___jump_table", 16, true },
};

bool elf_file_is_kernel(const struct elf_file *file)
{
	u64 text = elf_section_header(elf_file_section(file, ".text")).sh_addr;

	if (file->header.e_type == ET_REL)
		return false;
	if (file->header.e_ident[EI_CLASS] == ELFCLASS64)
		return text >> 63;
	return text >> 31 && elf_file_section(file, ".init.text");
}

bool elf_file_is_module(const struct elf_file *file)
{
	return file->header.e_type == ET_REL && elf_file_section(file, ".modinfo");
}

char *kernel_module_name(const char *path)
{
	const char *file = path_name(path), *suffix = strstr(file, ".ko");
	char *name =
		suffix ? path_format("[%.*s]", (int)(suffix - file), file) : memory_strdup(file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* The image's own table has only the symbols of code. */
static u64 symbol_value(const struct image *image, const char *name, u64 otherwise)
{
	const struct elf_file *file = image->debug_file ?: image->executable;
	Elf_Scn *section = elf_file_section(file, ".symtab");
	Elf_Data *data = elf_section_data(section);
	GElf_Shdr header = elf_section_header(section);
	GElf_Sym entry;

	/* Global symbols come last. */
	for (int i = (int)header.sh_info; gelf_getsym(data, i, &entry); i++)
		if (!strcmp(elf_strptr(file->elf, header.sh_link, entry.st_name) ?: "", name))
			return entry.st_value;
	return otherwise;
}

static void count_from_text(struct image *image)
{
	GElf_Shdr code = elf_section_header(elf_file_section(image->executable, ".text"));
	size_t count = image->segments.count;
	u64 text = symbol_value(image, "_text", image->segments.items[0].address);
	u64 stext = symbol_value(image, "_stext", code.sh_addr);

	for (size_t i = 0; i < count; i++) {
		struct segment again = image->segments.items[i];

		image->segments.items[i].offset = again.address - text;
		again.offset = again.address - stext + KERNEL_STEXT_OFFSET;
		vector_push(&image->segments, again);
	}
}

static void read_patch_table(struct image *image, const struct patch_table *table)
{
	GElf_Shdr header = elf_section_header(elf_file_section(image->executable, table->section));
	u64 start = header.sh_addr, size = header.sh_size;

	if (!size) {
		start = symbol_value(image, table->start, 0);
		size = symbol_value(image, table->stop, start) - start;
	}

	struct cursor entries = image_contents(image, start);

	size = min(size, (u64)cursor_left(&entries));
	for (u64 at = 0; at + table->entry_size <= size; at += table->entry_size) {
		struct cursor entry = cursor_slice(&entries, table->entry_size);
		u64 site = table->relative ? start + at + (s32)cursor_integer(&entry, sizeof(s32)) :
					     cursor_integer(&entry, sizeof(u64));

		vector_push(&image->patch_sites, site);
	}
}

void kernel_image_finish(struct image *image)
{
	if (image->kind == IMAGE_KERNEL)
		count_from_text(image);
	array_for_each(table, patch_tables)
		if (image->executable->header.e_ident[EI_CLASS] == ELFCLASS64)
			read_patch_table(image, table);
	vector_sort(&image->patch_sites, u64_order);
}

bool kernel_image_patches(const struct image *image, u64 address)
{
	return vector_find(&image->patch_sites, site, compare(*site, address));
}
