// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <profgen/base/path.h>
#include <profgen/binary/elf_file.h>

static struct error *not_elf(const char *path)
{
	const char *name = path_name(path);

	if (has_suffix(name, ".ko.xz") || has_suffix(name, ".ko.zst") || has_suffix(name, ".ko.gz"))
		return error_failure(
			"%s is a compressed module; unpack it, or name the .ko of the kernel's debug package",
			path);
	if (has_prefix(name, "vmlinuz") || has_prefix(name, "bzImage") || !strcmp(name, "Image"))
		return error_failure(
			"%s is a boot image, not an ELF file; name the vmlinux of the kernel's build or debug package",
			path);
	return error_failure("%s is not an ELF file; name the program or library itself", path);
}

struct error *elf_file_make_writable(struct elf_file *file)
{
	if (file->is_writable)
		return NULL;
	file->is_writable = true;
	elf_end(file->elf);
	file->elf = memory_watch(elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL));
	return file->elf ? NULL : error_failure("cannot read %s: %s", file->path, elf_errmsg(-1));
}

static struct error *elf_file_read(struct elf_file *file)
{
	/* A recording can name anything, and opening a FIFO must not wait. */
	file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0 || fstat(file->fd, &file->status))
		return error_failure("cannot read %s: %m", file->path);

	elf_version(EV_CURRENT);
	if (S_ISREG(file->status.st_mode))
		file->elf = memory_watch(elf_begin(file->fd, ELF_C_READ_MMAP, NULL));
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return not_elf(file->path);

	/* A module is relocated in place. */
	struct error *err = file->header.e_type == ET_REL ? elf_file_make_writable(file) : NULL;

	if (err)
		return err;
	if (file->header.e_shoff + (u64)file->header.e_shnum * file->header.e_shentsize >
	    (u64)file->status.st_size)
		return error_failure("%s is cut short; copy or build it again", file->path);

	const void *bytes;
	ssize_t size = memory_watch(max(dwelf_elf_gnu_build_id(file->elf, &bytes), (ssize_t)0));

	if (size)
		file->build_id = build_id_from(bytes, size);
	return NULL;
}

struct error *elf_file_open(const char *path, struct elf_file **result)
{
	struct elf_file *file = memory_calloc(1, sizeof(*file));

	file->fd = -1;
	file->path = memory_strdup(path);

	struct error *err = elf_file_read(file);

	if (err)
		elf_file_close(file);
	else
		*result = file;
	return err;
}

struct elf_file *elf_file_from_memory(char *bytes, size_t size)
{
	struct elf_file *file = memory_malloc(sizeof(*file));

	*file = (struct elf_file){ .fd = -1,
				   .memory = bytes,
				   .elf = memory_watch(elf_memory(bytes, size)) };
	if (!gelf_getehdr(file->elf, &file->header))
		elf_file_close(take(file));
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	free(file->memory);
	free(file->path);
	free(file);
}

void elf_file_allow_many(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

struct elf_file *elf_file_try(const char *path, const struct build_id *build_id)
{
	struct elf_file *file = NULL;

	if (path)
		error_destroy(elf_file_open(path, &file));
	if (file && build_id->size && !build_id_equal(build_id, &file->build_id))
		elf_file_close(take(file));
	return file;
}

GElf_Shdr elf_section_header(Elf_Scn *section)
{
	GElf_Shdr header;

	return gelf_getshdr(section, &header) ? header : (GElf_Shdr){};
}

bool elf_next_section(Elf *elf, struct elf_section *section)
{
	size_t names = SHN_UNDEF;

	if (!(section->handle = elf_nextscn(elf, section->handle)))
		return false;
	section->header = elf_section_header(section->handle);
	elf_getshdrstrndx(elf, &names);
	section->name = elf_strptr(elf, names, section->header.sh_name) ?: "";
	return true;
}

void elf_section_hide(struct elf_section *section)
{
	section->header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section->handle, &section->header);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	elf_for_each_section(section, file->elf)
		if (!strcmp(section.name, name) && section.header.sh_type != SHT_NOBITS &&
		    section.header.sh_size)
			return section.handle;
	return NULL;
}

Elf_Scn *elf_file_debug_section(const struct elf_file *file, const char *name)
{
	char plain[32], packed[32];

	snprintf(plain, sizeof(plain), ".debug_%s", name);
	snprintf(packed, sizeof(packed), ".zdebug_%s", name);
	return elf_file_section(file, plain) ?: elf_file_section(file, packed);
}

Elf_Data *elf_section_data(Elf_Scn *section)
{
	return memory_watch(elf_getdata(section, NULL));
}

struct cursor elf_file_contents(const struct elf_file *file, Elf_Scn *section)
{
	const Elf_Data *data = elf_section_data(section);
	struct cursor contents = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);

	contents.big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	return contents;
}

bool elf_file_is_program(const struct elf_file *file)
{
	Elf_Data *dynamic = elf_section_data(elf_file_section(file, ".dynamic"));
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++)
		if (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE)
			return true;
	return file->header.e_type == ET_EXEC;
}
