// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/binary/file_search.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/binary/image_loader.h>
#include <profgen/binary/kernel_image.h>
#include <profgen/binary/module_loader.h>

/* llvm-profgen's offsets assume this page size, whatever the machine's. */
#define BASE_ALIGNMENT 4096ULL

static struct error *read_segments(struct image *image)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->executable->elf, i, &header); i++) {
		struct segment segment = { header.p_offset, header.p_filesz, header.p_vaddr };

		if (header.p_type != PT_LOAD)
			continue;
		if (!image->load_start)
			image->load_start = header.p_vaddr & -BASE_ALIGNMENT;
		if (header.p_flags & PF_X)
			vector_push(&image->segments, segment);
	}
	if (!image->segments.count)
		return error_failure(
			"%s has no executable segment; name the linked program or library",
			image->executable->path);
	image->base = image->segments.items[0].address & -BASE_ALIGNMENT;
	return NULL;
}

static struct error *load_module(struct image *image)
{
	struct segment code = { .address = MODULE_BASE };

	image->keeps_exit_code = module_keeps_exit_code(image->executable);

	struct error *err = module_lay_out(image->executable, image->keeps_exit_code, &code.size) ?:
				    module_relocate_code(image->executable);

	image->base = image->load_start = MODULE_BASE;
	vector_push(&image->segments, code);
	return err;
}

static int section_order(const void *left, const void *right)
{
	const struct code_section *a = left, *b = right;

	return compare(a->address, b->address);
}

static struct error *read_sections(struct image *image)
{
	const struct elf_file *file = image->executable;

	elf_for_each_section(section, file->elf) {
		if (!(section.header.sh_flags & SHF_EXECINSTR))
			continue;

		struct cursor contents = elf_file_contents(file, section.handle);
		struct code_section code = { section.name, section.header.sh_addr,
					     cursor_left(&contents), contents.at };

		if (code.size && code.address + code.size > code.address)
			vector_push(&image->sections, code);
	}
	if (!image->sections.count)
		return error_failure(
			"%s has no sections with code; if it is a debug file, give it as --debug-binary and the executable as --binary",
			file->path);
	vector_sort(&image->sections, section_order);
	return NULL;
}

static struct error *open_debug_file(struct image *image, const char *path)
{
	const struct elf_file *executable = image->executable;
	struct error *err = elf_file_open(path, &image->debug_file);

	if (err)
		return err;

	const struct build_id *id = &image->debug_file->build_id;

	if (id->size && executable->build_id.size && !build_id_equal(id, &executable->build_id))
		return error_failure(
			"%s has build ID %s, but %s has %s; give --debug-binary the debug file of that build",
			path, build_id_text(id).hex, executable->path,
			build_id_text(&executable->build_id).hex);
	if (is_of_other_bolt_output(image->debug_file, executable))
		return error_failure(
			"%s is of another output of BOLT than %s; give --debug-binary the debug file of that output",
			path, executable->path);
	return NULL;
}

struct error *image_load(struct image *image, struct elf_file *executable, const char *debug_path,
			 const string_vector *debug_dirs)
{
	struct error *err;

	*image = (struct image){ .executable = executable };
	if (elf_file_is_module(executable)) {
		image->kind = IMAGE_MODULE;
		err = load_module(image) ?: read_sections(image);
	} else {
		image->kind = elf_file_is_kernel(executable) ? IMAGE_KERNEL : IMAGE_USER;
		err = read_sections(image) ?: read_segments(image);
	}
	if (err)
		return err;
	if (debug_path && (err = open_debug_file(image, debug_path)))
		return err;
	if (!debug_path && !elf_file_debug_section(executable, "info"))
		image->debug_file = file_search_debug(executable, debug_dirs);
	if (image->kind == IMAGE_MODULE && image->debug_file &&
	    (err = module_lay_out(image->debug_file, image->keeps_exit_code, NULL)))
		return err;
	if (image->kind != IMAGE_USER)
		kernel_image_finish(image);
	image_index_frames(image);
	symbol_table_init(&image->symbols, executable, image->debug_file);
	return NULL;
}
