// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>

#include <profgen/base/message.h>
#include <profgen/binary/file_search.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/binary/module_loader.h>
#include <profgen/symbols/dwarf_file.h>

#include "package_link.h"

/* libdw reads a unit that runs past its section as if it ended there. */
static bool units_fit(struct cursor info)
{
	while (cursor_left(&info)) {
		u8 offset_size;

		debug_section_next(&info, &offset_size);
	}
	return !info.failed;
}

/* Older libdws let the last string run past its section. */
static bool strings_end(struct cursor strings)
{
	return !cursor_left(&strings) || !strings.end[-1];
}

static struct error *begin_dwarf(struct dwarf_file *dwarf)
{
	errno = 0;
	dwarf->dwarf = dwarf_begin_elf(dwarf->sections.elf, DWARF_C_READ, NULL);
	if (!dwarf->dwarf)
		return dwarf_file_error(dwarf);
	dwarf_new_oom_handler(dwarf->dwarf, memory_fail);
	return NULL;
}

static bool has_split_units(Dwarf *dwarf)
{
	u8 type;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL);)
		if (type == DW_UT_skeleton)
			return true;
	return false;
}

static struct error *open_dwarf(struct dwarf_file *dwarf, bool relocatable)
{
	struct error *err;

	if ((err = debug_sections_init(&dwarf->sections, dwarf->file, relocatable)) ||
	    (err = begin_dwarf(dwarf)))
		return err;
	if (!units_fit(dwarf->sections.info) || !strings_end(dwarf->sections.lines.str) ||
	    !strings_end(dwarf->sections.lines.line_str))
		return error_failure(
			"the debug info of %s is cut short or corrupt; copy or build it again",
			dwarf->file->path);
	if (!dwarf->sections.copy || !has_split_units(dwarf->dwarf))
		return NULL;
	dwarf_end(take(dwarf->dwarf));
	return debug_sections_use_file(&dwarf->sections) ?: begin_dwarf(dwarf);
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

	dwarf->supplement = memory_calloc(1, sizeof(*dwarf->supplement));
	dwarf->supplement->file = file_search_supplement(dwarf->file, name, &id, debug_dirs);
	if (!dwarf->supplement->file)
		return error_failure(
			"dwz moved part of the debug info of %s into %s (build ID %s), which is missing; "
			"install it, or name its folder with --debug-dir",
			dwarf->file->path, name, build_id_text(&id).hex);

	struct error *err = open_dwarf(dwarf->supplement, false);

	if (!err)
		dwarf_setalt(dwarf->dwarf, dwarf->supplement->dwarf);
	return err;
}

/* libdw opens the package once, when it is first asked for a split unit. */
static void open_package(Dwarf *dwarf)
{
	Dwarf_Die split;
	u8 type = 0;

	for (Dwarf_CU *unit = NULL;
	     type != DW_UT_skeleton &&
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, &split);)
		continue;
}

static struct error *open_file(struct dwarf_file *dwarf, const struct image *image,
			       struct package_link *link)
{
	const struct elf_file *file = image->debug_file ?: image->executable;
	struct error *err;

	if (!image->package)
		return elf_file_open(file->path, &dwarf->file);
	if ((err = package_link_init(link, file, image->package)) ||
	    (err = elf_file_open(link->binary, &dwarf->file)))
		return err;

	/* Messages name the original. */
	free(dwarf->file->path);
	dwarf->file->path = memory_strdup(file->path);
	return NULL;
}

struct error *dwarf_file_init(struct dwarf_file *dwarf, const struct image *image,
			      const string_vector *debug_dirs)
{
	const char *path = (image->debug_file ?: image->executable)->path;
	struct package_link link __cleanup(package_link_deinit) = {};
	bool is_module = image->kind == IMAGE_MODULE;
	struct error *err;

	*dwarf = (struct dwarf_file){};
	if ((err = open_file(dwarf, image, &link)))
		return err;
	if (!elf_file_debug_section(dwarf->file, "info") && is_bolt_output(image->executable))
		return error_failure(
			"BOLT rewrote %s, and it has no debug info; record the file as it was linked, or give llvm-bolt -update-debug-sections",
			image->executable->path);
	if (!elf_file_debug_section(dwarf->file, "info"))
		return error_failure(
			"%s has no debug info; build it with -g (clang: -gline-tables-only -fdebug-info-for-profiling is enough; cargo: debug = 1) "
			"and record again, or name its debug file with --debug-binary or --debug-dir",
			path);
	if (is_module && (err = module_lay_out(dwarf->file, image->keeps_exit_code, NULL)))
		return err;
	if ((err = open_dwarf(dwarf, is_module)))
		return err;
	if (image->package)
		open_package(dwarf->dwarf);
	return open_supplement(dwarf, debug_dirs);
}

void dwarf_file_deinit(struct dwarf_file *dwarf)
{
	dwarf_end(dwarf->dwarf);
	debug_sections_deinit(&dwarf->sections);
	elf_file_close(dwarf->file);
	if (dwarf->supplement)
		dwarf_file_deinit(dwarf->supplement);
	free(dwarf->supplement);
}

struct error *dwarf_file_unreadable(const struct dwarf_file *dwarf, const char *reason)
{
	return error_failure(
		"cannot read the debug info of %s: %s; if it is damaged, copy or build it again",
		dwarf->file->path, reason);
}

struct error *dwarf_file_error(const struct dwarf_file *dwarf)
{
	if (errno == ENOMEM)
		memory_fail();
	return dwarf_file_unreadable(dwarf, dwarf_errmsg(-1));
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

u32 die_number(Dwarf_Die die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
	return number;
}
