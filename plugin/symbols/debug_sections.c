// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwfl.h>
#include <libdeflate.h>

#include <profgen/base/path.h>
#include <profgen/base/task.h>
#include <profgen/binary/module_loader.h>
#include <profgen/symbols/debug_sections.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* No deflate stream grows more than this. */
#define MAX_INFLATION 1032

/* A .zdebug section starts with this and its size, as 8 big-endian bytes. */
#define GNU_MAGIC "ZLIB"

enum {
	INFO,
	STR,
	LINE,
	LINE_STR,
	PARTS = 10
};

/* This array is also the copy's table of section names. The largest sections are inflated first. */
static const char names[PARTS + 2][20] = {
	"",
	[1 + INFO] = ".debug_info",
	[1 + STR] = ".debug_str",
	[1 + LINE] = ".debug_line",
	[1 + LINE_STR] = ".debug_line_str",
	".debug_ranges",
	".debug_rnglists",
	".debug_abbrev",
	".debug_str_offsets",
	".debug_addr",
	".gnu_debugaltlink",
	".shstrtab",
};

/* A needed section. */
struct part {
	Elf_Scn *section; /* NULL if the file has none */
	const char *name;
	bool is_flagged, is_gnu; /* packed, by SHF_COMPRESSED or as .zdebug */
	bool is_deflated;	 /* still, in `stored` */
	struct cursor stored;
	u8 *bytes;
	u64 size;
	struct error *failure;
};

/* How the copy starts. The contents of the parts follow. */
struct copy_head {
	Elf64_Ehdr header;
	Elf64_Shdr sections[ARRAY_SIZE(names)];
	char names[sizeof(names)];
};

static struct part *part_named(struct part *parts, const char *name)
{
	for (int i = 0; i < PARTS; i++)
		if (!strcmp(name, names[1 + i]) ||
		    (has_prefix(name, ".z") && !strcmp(name + 2, names[1 + i] + 1)))
			return &parts[i];
	return NULL;
}

static bool is_packed(const struct elf_section *section)
{
	return has_prefix(section->name, ".zdebug_") ||
	       (has_prefix(section->name, ".debug_") && section->header.sh_flags & SHF_COMPRESSED);
}

static bool has_packed_sections(const struct elf_file *file)
{
	elf_for_each_section(section, file->elf)
		if (is_packed(&section))
			return true;
	return false;
}

/* Also hides the packed sections that we do not need. */
static void find_parts(const struct elf_file *file, struct part *parts)
{
	elf_for_each_section(section, file->elf) {
		struct part *part = part_named(parts, section.name);

		/* A group holds a type unit. */
		if (section.header.sh_type == SHT_NOBITS || section.header.sh_flags & SHF_GROUP)
			continue;
		if (part && !part->section)
			*part = (struct part){ section.handle, section.name,
					       section.header.sh_flags & SHF_COMPRESSED,
					       .is_gnu = has_prefix(section.name, ".zdebug_") };
		else if (is_packed(&section))
			elf_section_hide(&section);
	}
}

static struct error *corrupt(void)
{
	return error_failure("it is corrupt");
}

/* Finds the bytes of a part. libelf unpacks it, unless we can and @leave_deflated. */
static struct error *read_part(const struct elf_file *file, struct part *part, bool leave_deflated)
{
	struct cursor *stored = &part->stored;
	GElf_Chdr packing = {};

	*stored = elf_file_contents(file, part->section);
	if (part->is_flagged) {
		gelf_getchdr(part->section, &packing);
		cursor_bytes(stored, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
	} else if (part->is_gnu && cursor_left(stored) > strlen(GNU_MAGIC) &&
		   !memcmp(stored->at, GNU_MAGIC, strlen(GNU_MAGIC))) {
		cursor_bytes(stored, strlen(GNU_MAGIC));
		stored->big_endian = true;
		packing = (GElf_Chdr){ ELFCOMPRESS_ZLIB, .ch_size = cursor_integer(stored, 8) };
	} else {
		part->size = cursor_left(stored);
		return NULL;
	}
	if (packing.ch_type == ELFCOMPRESS_ZLIB && leave_deflated) {
		part->is_deflated = true;
		part->size = packing.ch_size;
		return stored->failed || part->size / MAX_INFLATION > cursor_left(stored) ?
			       corrupt() :
			       NULL;
	}
	if (!memory_watch((part->is_flagged ? elf_compress(part->section, 0, 0) :
					      elf_compress_gnu(part->section, 0, 0)) >= 0)) {
		if (packing.ch_type != ELFCOMPRESS_ZSTD)
			return error_failure("%s", elf_errmsg(-1));
		return error_failure(
			"it is compressed with zstd, which needs elfutils 0.189 or later, built with zstd (this is %s, and says: %s); "
			"or unpack it with objcopy --decompress-debug-sections",
			dwfl_version(NULL), elf_errmsg(-1));
	}
	*stored = elf_file_contents(file, part->section);
	part->size = cursor_left(stored);
	return NULL;
}

static struct error *unreadable(const struct elf_file *file, const struct part *part,
				struct error *err)
{
	return error_wrap(err, "cannot read %s of %s", part->name, file->path);
}

static struct error *read_parts(const struct elf_file *file, struct part *parts,
				bool leave_deflated)
{
	struct error *err;

	find_parts(file, parts);
	for (struct part *part = parts; part < parts + PARTS; part++)
		if (part->section && (err = read_part(file, part, leave_deflated)))
			return unreadable(file, part, err);
	return NULL;
}

/* libelf would use zlib, which takes three times as long over a large binary. */
static struct error *inflate_part(struct part *part)
{
	struct libdeflate_decompressor *inflater = memory_require(libdeflate_alloc_decompressor());
	enum libdeflate_result result =
		libdeflate_zlib_decompress(inflater, part->stored.at, cursor_left(&part->stored),
					   part->bytes, part->size, NULL);

	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS ? NULL : corrupt();
}

static void fill_part(void *parts, size_t index)
{
	struct part *part = (struct part *)parts + index;

	if (part->is_deflated)
		part->failure = inflate_part(part);
	else if (part->size)
		memcpy(part->bytes, part->stored.at, part->size);
}

static bool to_file_order(const struct elf_file *file, Elf_Type type, void *items, size_t size)
{
	Elf_Data data = { .d_buf = items, .d_type = type, .d_version = EV_CURRENT, .d_size = size };

	return elf64_xlatetof(&data, &data, file->header.e_ident[EI_DATA]);
}

/* Each unit gives its own address size, so the copy can be 64-bit whatever the file is. */
static bool describe_copy(const struct elf_file *file, struct copy_head *head, struct part *parts)
{
	u64 offset = sizeof(*head);

	*head = (struct copy_head){
		.header = { .e_type = file->header.e_type,
			    .e_machine = file->header.e_machine,
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct copy_head, sections),
			    .e_ehsize = sizeof(head->header),
			    .e_shentsize = sizeof(head->sections[0]),
			    .e_shnum = ARRAY_SIZE(head->sections),
			    .e_shstrndx = 1 + PARTS },
		.sections[1 + PARTS] = { .sh_name = (1 + PARTS) * sizeof(names[0]),
					 .sh_type = SHT_STRTAB,
					 .sh_offset = offsetof(struct copy_head, names),
					 .sh_size = sizeof(names) },
	};
	memcpy(head->header.e_ident, file->header.e_ident, EI_NIDENT);
	head->header.e_ident[EI_CLASS] = ELFCLASS64;
	memcpy(head->names, names, sizeof(names));
	for (int i = 0; i < PARTS; offset += parts[i++].size) {
		parts[i].bytes = (u8 *)head + offset;
		head->sections[1 + i] = (Elf64_Shdr){
			.sh_name = (1 + i) * sizeof(names[0]),
			.sh_type = parts[i].size ? SHT_PROGBITS : SHT_NOBITS,
			.sh_offset = offset,
			.sh_size = parts[i].size,
		};
	}
	return to_file_order(file, ELF_T_EHDR, &head->header, sizeof(head->header)) &&
	       to_file_order(file, ELF_T_SHDR, head->sections, sizeof(head->sections));
}

static struct error *make_copy(struct debug_sections *sections, struct part *parts)
{
	const struct elf_file *file = sections->file;
	struct error *err = NULL;
	u64 size = sizeof(struct copy_head);

	for (int i = 0; i < PARTS; i++)
		size = saturating_add(size, parts[i].size);
	sections->copy = memory_malloc(size);
	memory_prefer_huge_pages(sections->copy, size);
	if (!describe_copy(file, (struct copy_head *)sections->copy, parts))
		return error_failure("cannot read %s: %s", file->path, elf_errmsg(-1));
	tasks_for_each(PARTS, fill_part, parts);
	for (struct part *part = parts; part < parts + PARTS; part++) {
		if (err)
			error_destroy(part->failure);
		else if (part->failure)
			err = unreadable(file, part, part->failure);
		else if (sections->relocatable && part->size)
			err = module_relocate_section(file, part->section, part->bytes, part->size);
	}
	if (!err && !(sections->elf = memory_watch(elf_memory((char *)sections->copy, size))))
		return error_failure("cannot read %s: %s", file->path, elf_errmsg(-1));
	return err;
}

static struct cursor contents(const struct debug_sections *sections, const struct part *part)
{
	struct cursor cursor = cursor_over(part->bytes ?: part->stored.at, part->size);

	cursor.big_endian = sections->file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	return cursor;
}

static void publish(struct debug_sections *sections, const struct part *parts)
{
	sections->info = contents(sections, &parts[INFO]);
	sections->lines = (struct line_sections){
		.line = contents(sections, &parts[LINE]),
		.line_str = contents(sections, &parts[LINE_STR]),
		.str = contents(sections, &parts[STR]),
	};
}

struct error *debug_sections_init(struct debug_sections *sections, struct elf_file *file,
				  bool relocatable)
{
	struct part parts[PARTS] = {};
	bool needs_copy = relocatable;
	struct error *err;

	*sections = (struct debug_sections){ .file = file, .relocatable = relocatable };
	if ((has_packed_sections(file) && (err = elf_file_make_writable(file))) ||
	    (err = read_parts(file, parts, true)))
		return err;
	array_for_each(part, parts)
		needs_copy |= part->is_deflated;
	if (needs_copy && (err = make_copy(sections, parts)))
		return err;
	if (!needs_copy)
		sections->elf = file->elf;
	publish(sections, parts);
	return NULL;
}

void debug_sections_deinit(struct debug_sections *sections)
{
	if (sections->copy)
		elf_end(sections->elf);
	free(take(sections->copy));
	sections->elf = NULL;
}

/* libdw may read a section as data or as raw data, and nothing promises that they are one. */
static bool has_one_buffer(const struct part *part)
{
	const Elf_Data *raw = memory_watch(elf_rawdata(part->section, NULL));

	return raw && raw->d_buf == part->stored.at;
}

struct error *debug_sections_use_file(struct debug_sections *sections)
{
	struct part parts[PARTS] = {};
	struct error *err = read_parts(sections->file, parts, false);

	for (struct part *part = parts; !err && part < parts + PARTS; part++) {
		if (!sections->relocatable || !part->size)
			continue;
		/* The copy then stays, with which libdw still follows absolute paths. */
		if (!has_one_buffer(part))
			return NULL;
		err = module_relocate_section(sections->file, part->section,
					      elf_section_data(part->section)->d_buf, part->size);
	}
	if (err)
		return err;
	debug_sections_deinit(sections);
	sections->elf = sections->file->elf;
	publish(sections, parts);
	return NULL;
}
