// SPDX-License-Identifier: GPL-2.0-only
#include <libdeflate.h>

#include <profgen/binary/elf_file.h>
#include <profgen/binary/fingerprint.h>

u64 fingerprint_of(const char *path)
{
	struct elf_file *file = elf_file_try(path, &(struct build_id){});
	u32 checksum = 0, size = 0;

	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
		    !(header.sh_flags & SHF_EXECINSTR))
			continue;

		struct cursor code = elf_file_contents(file, section);

		if (cursor_left(&code))
			checksum = libdeflate_crc32(checksum, code.at, cursor_left(&code));
		size += cursor_left(&code);
	}
	elf_file_close(file);
	return (u64)size << 32 | checksum;
}
