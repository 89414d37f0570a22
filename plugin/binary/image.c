// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <endian.h>

#include <profgen/base/path.h>
#include <profgen/binary/image.h>

void image_deinit(struct image *image)
{
	symbol_table_deinit(&image->symbols);
	vector_deinit(&image->frame_rows);
	vector_deinit(&image->patch_sites);
	vector_deinit(&image->sections);
	vector_deinit(&image->segments);
	elf_file_close(image->debug_file);
	elf_file_close(image->executable);
}

u64 image_address(const struct image *image, u64 offset)
{
	vector_for_each(segment, &image->segments)
		if (offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	return NO_ADDRESS;
}

u64 image_offset(const struct image *image, u64 address)
{
	vector_for_each(segment, &image->segments)
		if (address - segment->address < segment->size)
			return address - segment->address + segment->offset;
	return NO_ADDRESS;
}

const struct code_section *image_section(const struct image *image, u64 address)
{
	const struct code_section *section =
		vector_find_last(&image->sections, item, item->address <= address);

	return section && address - section->address < section->size ? section : NULL;
}

bool code_section_is_plt(const struct code_section *section)
{
	return section && (has_prefix(section->name, ".plt") || !strcmp(section->name, ".iplt"));
}

static struct cursor module_contents(const struct elf_file *file, u64 address)
{
	elf_for_each_section(section, file->elf) {
		u64 offset = address - section.header.sh_addr;

		if (section.header.sh_flags & SHF_ALLOC && section.header.sh_type == SHT_PROGBITS &&
		    offset < section.header.sh_size) {
			struct cursor contents = elf_file_contents(file, section.handle);

			cursor_bytes(&contents, offset);
			return contents;
		}
	}
	return (struct cursor){};
}

struct cursor image_contents(const struct image *image, u64 address)
{
	Elf *elf = image->executable->elf;
	size_t size = 0;
	const u8 *file = (const u8 *)elf_rawfile(elf, &size);
	GElf_Phdr header;

	if (image->kind == IMAGE_MODULE)
		return module_contents(image->executable, address);
	for (int i = 0; file && gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD && address - header.p_vaddr < header.p_filesz &&
		    header.p_offset <= size && header.p_filesz <= size - header.p_offset)
			return (struct cursor){ .at = file + header.p_offset +
						      (address - header.p_vaddr),
						.end = file + header.p_offset + header.p_filesz };
	return (struct cursor){};
}

static bool names_code(const struct symbol *symbol)
{
	return symbol->type != STT_SECTION && symbol->name[0];
}

static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
	return first_of(compare(!!a->size, !!b->size),
			compare(a->binding != STB_WEAK, b->binding != STB_WEAK),
			compare(a->binding == STB_GLOBAL, b->binding == STB_GLOBAL),
			compare(strspn(b->name, "_"), strspn(a->name, "_")),
			compare(strlen(a->name), strlen(b->name))) >= 0;
}

const struct symbol *image_symbol(const struct image *image, u64 address)
{
	const struct code_section *section = image_section(image, address);
	const struct symbol *best = NULL;

	if (!section)
		return NULL;
	for (size_t i = vector_bisect(&image->symbols.symbols, item, item->address <= address);
	     i--;) {
		const struct symbol *symbol = &image->symbols.symbols.items[i];

		if (symbol->address < (best ? best->address : section->address))
			break;
		if (names_code(symbol) && (!best || is_better_alias(symbol, best)))
			best = symbol;
	}
	/* A label has no size, and runs on to the next symbol. */
	return best && (!best->size || address - best->address < best->size) ? best : NULL;
}

static int frame_row_order(const void *left, const void *right)
{
	const struct frame_row *a = left, *b = right;

	return compare((s32)le32toh(a->start), (s32)le32toh(b->start));
}

/* For a program linked with no .eh_frame_hdr, as by gcc -static. Rows count from .eh_frame. */
static void make_frame_rows(struct image *image, struct cursor in, u64 base)
{
	u64 size = cursor_left(&in);

	while (cursor_left(&in)) {
		u32 offset = size - cursor_left(&in);
		struct cursor entry = cursor_slice(&in, cursor_integer(&in, sizeof(u32)));
		bool is_fde = cursor_integer(&entry, sizeof(u32));
		s32 start = (s32)(offset + 2 * sizeof(u32) + cursor_integer(&entry, sizeof(u32)));

		if (is_fde && !entry.failed && image_section(image, base + start))
			vector_push(&image->frame_rows,
				    (struct frame_row){ htole32(start), htole32(offset) });
	}
	vector_sort(&image->frame_rows, frame_row_order);
}

/* Linkers write .eh_frame_hdr in one form: a sorted table of 32-bit offsets from its start. */
void image_index_frames(struct image *image)
{
	static const u8 form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				   DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t header_size = 12;
	const struct elf_file *file = image->executable;
	Elf_Scn *section = elf_file_section(file, ".eh_frame_hdr");
	struct cursor table = elf_file_contents(file, section);
	const u8 *start = cursor_bytes(&table, header_size);
	Elf_Scn *descriptions = elf_file_section(file, ".eh_frame");
	u64 address = elf_section_header(descriptions).sh_addr;
	struct frame_starts starts = { .descriptions = elf_file_contents(file, descriptions),
				       .descriptions_address = address };

	if (start && !memcmp(start, form, sizeof(form))) {
		starts.items = (const void *)table.at;
		starts.count = cursor_left(&table) / sizeof(struct frame_row);
		starts.base = elf_section_header(section).sh_addr;
	} else if (!section && image->kind == IMAGE_USER) {
		make_frame_rows(image, starts.descriptions, address);
		starts.items = image->frame_rows.items;
		starts.count = image->frame_rows.count;
		starts.base = address;
	}
	image->frame_starts = starts;
}

static u64 frame_start_of(const struct frame_starts *starts, const struct frame_row *row)
{
	return starts->base + (s32)le32toh(row->start);
}

u64 frame_start_from(struct frame_starts *starts, u64 address)
{
	size_t at = vector_bisect_near(starts, starts->hint, row,
				       frame_start_of(starts, row) < address);

	starts->hint = at;
	return at < starts->count ? frame_start_of(starts, &starts->items[at]) : NO_ADDRESS;
}

u64 frame_start_holding(struct frame_starts *starts, u64 address)
{
	frame_start_from(starts, address + 1);
	if (!starts->hint)
		return NO_ADDRESS;

	const struct frame_row *row = &starts->items[starts->hint - 1];
	/* After its length and its CIE, an FDE has the function's start and size. */
	u64 field = starts->base + (s32)le32toh(row->description) + 2 * sizeof(u32);
	struct cursor in = starts->descriptions;

	cursor_bytes(&in, field - starts->descriptions_address);

	u64 start = field + (s32)cursor_integer(&in, sizeof(u32));
	u64 size = cursor_integer(&in, sizeof(u32));

	/* The starts differ if the FDE is not in the usual encoding. */
	return start == frame_start_of(starts, row) && address - start < size ? start : NO_ADDRESS;
}

bool image_starts_function(const struct image *image, u64 address)
{
	symbol_for_each_at(symbol, &image->symbols, address)
		if (symbol->type == STT_FUNC && symbol->size)
			return true;

	struct frame_starts starts = image->frame_starts;

	return address != NO_ADDRESS && frame_start_from(&starts, address) == address;
}

bool image_has_dwarf(const struct image *image)
{
	return elf_file_debug_section(image->debug_file ?: image->executable, "info");
}

const struct elf_file *image_probe_file(const struct image *image)
{
	const struct elf_file *files[] = { image->executable, image->debug_file };

	array_for_each(file, files)
		if (*file && elf_file_section(*file, ".pseudo_probe") &&
		    elf_file_section(*file, ".pseudo_probe_desc"))
			return *file;
	return NULL;
}
