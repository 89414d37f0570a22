// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <libdeflate.h>

#include <profgen/dwarf_file.h>
#include <profgen/file_search.h>
#include <profgen/message.h>
#include <profgen/module_loader.h>
#include <profgen/path.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* No deflate stream grows more than this. */
#define MAX_INFLATION 1032

static bool is_needed(const char *name)
{
	static const char *const needed[] = {
		".debug_info",	      ".debug_abbrev", ".debug_str",
		".debug_str_offsets", ".debug_addr",   ".debug_line",
		".debug_line_str",    ".debug_ranges", ".debug_rnglists",
	};

	array_for_each(candidate, needed)
		if (!strcmp(name, *candidate))
			return true;
	return false;
}

/* libelf would use zlib, which takes three times as long over a large binary. */
static struct error *inflate_section(struct dwarf_file *dwarf, Elf_Scn *section, size_t size)
{
	size_t skip = gelf_fsize(dwarf->file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_section_data(section);

	if (!data || data->d_size < skip || size / MAX_INFLATION > data->d_size)
		return error_failure("it is corrupt");

	void *plain = malloc(size + 1);

	if (!plain || !vector_push(&dwarf->inflated, plain)) {
		free(plain);
		return &error_no_memory;
	}

	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

	if (!inflater)
		return &error_no_memory;

	enum libdeflate_result result = libdeflate_zlib_decompress(
		inflater, (char *)data->d_buf + skip, data->d_size - skip, plain, size, NULL);

	libdeflate_free_decompressor(inflater);
	if (result != LIBDEFLATE_SUCCESS)
		return error_failure("it is corrupt");
	data->d_buf = plain;
	data->d_size = size;
	data->d_type = ELF_T_BYTE;
	return NULL;
}

static struct error *prepare_section(struct dwarf_file *dwarf, Elf_Scn *section, const char *name,
				     GElf_Shdr *header)
{
	GElf_Chdr packing = {};
	struct error *err;

	gelf_getchdr(section, &packing);
	if (!is_needed(name)) {
		/* Hidden from libdw, which inflates all that it sees. */
		header->sh_type = SHT_NOBITS;
	} else if (packing.ch_type == ELFCOMPRESS_ZLIB) {
		if ((err = inflate_section(dwarf, section, packing.ch_size)))
			return err;
		header->sh_flags &= ~(u64)SHF_COMPRESSED;
		header->sh_size = packing.ch_size;
	} else if (elf_compress(section, 0, 0) >= 0) {
		return NULL;
	} else if (packing.ch_type == ELFCOMPRESS_ZSTD) {
		return error_failure(
			"it is compressed with zstd, which needs elfutils 0.189 or later (this is %s); "
			"or unpack it with objcopy --decompress-debug-sections",
			dwfl_version(NULL));
	} else {
		return error_failure("%s", elf_errmsg(-1));
	}
	return gelf_update_shdr(section, header) ? NULL : error_failure("%s", elf_errmsg(-1));
}

static struct cursor debug_section(const struct elf_file *file, const char *name)
{
	return elf_file_contents(file, elf_file_debug_section(file, name));
}

/* libdw reads a unit that runs past its section as if it ended there. */
static bool units_fit(struct cursor info)
{
	while (cursor_left(&info)) {
		u8 offset_size;

		debug_section_next(&info, &offset_size);
	}
	return !info.failed;
}

static struct error *open_dwarf(struct dwarf_file *dwarf)
{
	struct elf_file *file = dwarf->file;
	struct error *err;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		const char *name = elf_file_describe(file, section, &header);

		if (has_prefix(name, ".debug_") && header.sh_flags & SHF_COMPRESSED &&
		    (err = prepare_section(dwarf, section, name, &header)))
			return error_wrap(err, "cannot read %s of %s", name, file->path);
	}
	if (dwarf->relocatable && (err = module_relocate_dwarf(file)))
		return err;
	dwarf->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!dwarf->dwarf)
		return dwarf_file_error(dwarf);
	dwarf_new_oom_handler(dwarf->dwarf, message_exit_no_memory);
	if (!units_fit(debug_section(file, "info")))
		return error_failure(
			"the debug info of %s is cut short or corrupt; copy or build it again",
			file->path);
	dwarf->lines = (struct line_sections){
		.line = debug_section(file, "line"),
		.line_str = debug_section(file, "line_str"),
		.str = debug_section(file, "str"),
	};
	return NULL;
}

static struct error *open_supplement(struct dwarf_file *dwarf, const string_vector *debug_dirs)
{
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf->dwarf, &name, &bytes);

	if (elf_file_section(dwarf->file, ".debug_sup"))
		return error_failure(
			"%s refers to a DWARF 5 supplementary file, which libdw does not follow; run dwz without --dwarf-5",
			dwarf->file->path);
	if (size <= 0)
		return NULL;

	struct build_id id = build_id_from(bytes, size);

	dwarf->supplement = calloc(1, sizeof(*dwarf->supplement));
	if (!dwarf->supplement)
		return &error_no_memory;
	dwarf->supplement->file = file_search_supplement(dwarf->file, name, &id, debug_dirs);
	if (!dwarf->supplement->file)
		return error_failure(
			"dwz moved part of the debug info of %s into %s (build ID %s), which is missing; "
			"install it, or name its folder with --debug-dir",
			dwarf->file->path, name, build_id_text(&id).hex);

	struct error *err = open_dwarf(dwarf->supplement);

	if (!err)
		dwarf_setalt(dwarf->dwarf, dwarf->supplement->dwarf);
	return err;
}

struct error *dwarf_file_init(struct dwarf_file *dwarf, const struct image *image,
			      const string_vector *debug_dirs)
{
	const char *path = (image->debug_file ?: image->executable)->path;
	struct error *err;

	*dwarf = (struct dwarf_file){};
	if ((err = elf_file_open(path, &dwarf->file)))
		return err;
	if (!elf_file_debug_section(dwarf->file, "info"))
		return error_failure(
			"%s has no debug info; build it with -g (clang: -gline-tables-only -fdebug-info-for-profiling is enough; cargo: debug = 1) "
			"and record again, or name its debug file with --debug-binary or --debug-dir",
			path);
	dwarf->relocatable = image->kind == IMAGE_MODULE;
	if (dwarf->relocatable && (err = module_lay_out(dwarf->file, image->keeps_exit_code, NULL)))
		return err;
	return open_dwarf(dwarf) ?: open_supplement(dwarf, debug_dirs);
}

static void close_dwarf(struct dwarf_file *dwarf)
{
	dwarf_end(dwarf->dwarf);
	elf_file_close(dwarf->file);
	vector_for_each(section, &dwarf->inflated)
		free(*section);
	vector_deinit(&dwarf->inflated);
}

void dwarf_file_deinit(struct dwarf_file *dwarf)
{
	close_dwarf(dwarf);
	if (dwarf->supplement)
		close_dwarf(dwarf->supplement);
	free(dwarf->supplement);
}

struct error *dwarf_file_error(const struct dwarf_file *dwarf)
{
	if (errno == ENOMEM)
		return &error_no_memory;
	return error_failure(
		"cannot read the debug info of %s: %s; if it is damaged, copy or build it again",
		dwarf->file->path, dwarf_errmsg(-1));
}

struct error *dwarf_file_too_deep(const struct dwarf_file *dwarf)
{
	return error_failure("the debug info of %s nests more than %d deep, which is the limit",
			     dwarf->file->path, MAX_DIE_DEPTH);
}

const char *die_function_name(Dwarf_Die *die)
{
	static const unsigned int spellings[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
						  DW_AT_name };
	Dwarf_Attribute attribute;

	array_for_each(spelling, spellings) {
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(die, *spelling, &attribute));

		if (name && *name)
			return name;
	}
	return NULL;
}

u64 die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}
