// SPDX-License-Identifier: GPL-2.0-only
#include <libdeflate.h>
#include <string.h>

#include <profgen/base/path.h>
#include <profgen/binary/fingerprint.h>

/* It holds BOLT's command line. */
#define BOLT_NOTE ".note.bolt_info"

u64 fingerprint_of(const struct elf_file *file)
{
	u32 checksum = 0, size = 0;

	if (!file)
		return 0;
	elf_for_each_section(section, file->elf) {
		if (section.header.sh_type != SHT_PROGBITS ||
		    !(section.header.sh_flags & SHF_EXECINSTR))
			continue;

		struct cursor code = elf_file_contents(file, section.handle);

		if (cursor_left(&code))
			checksum = libdeflate_crc32(checksum, code.at, cursor_left(&code));
		size += cursor_left(&code);
	}
	return (u64)size << 32 | checksum;
}

bool is_bolt_output(const struct elf_file *file)
{
	elf_for_each_section(section, file->elf)
		if (has_prefix(section.name, ".bolt.") || !strcmp(section.name, BOLT_NOTE))
			return true;
	return false;
}

static u64 code_size(const struct elf_file *file)
{
	u64 size = 0;

	elf_for_each_section(section, file->elf)
		if (section.header.sh_flags & SHF_EXECINSTR)
			size += section.header.sh_size;
	return size;
}

bool is_of_other_bolt_output(const struct elf_file *debug_file, const struct elf_file *executable)
{
	if (!is_bolt_output(executable))
		return false;

	struct cursor a = elf_file_contents(debug_file, elf_file_section(debug_file, BOLT_NOTE));
	struct cursor b = elf_file_contents(executable, elf_file_section(executable, BOLT_NOTE));
	u64 fingerprint = fingerprint_of(debug_file);

	if (fingerprint)
		return fingerprint != fingerprint_of(executable);
	return code_size(debug_file) != code_size(executable) ||
	       (cursor_left(&a) && cursor_left(&b) &&
		(cursor_left(&a) != cursor_left(&b) || memcmp(a.at, b.at, cursor_left(&a))));
}
