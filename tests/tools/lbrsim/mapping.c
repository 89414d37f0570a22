// SPDX-License-Identifier: GPL-2.0-only
#include "mapping.h"

#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#define PAGE UINT64_C(4096)

/* QEMU maps guest code read-only, so the executable extent comes from the ELF file. */
static bool find_segment(struct mapping *mapping, uint64_t address, uint64_t offset)
{
	FILE *file = fopen(mapping->path, "re");
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	bool found = false;

	if (!file)
		return false;
	if (fread(&header, sizeof(header), 1, file) == 1 &&
	    !fseek(file, (long)header.e_phoff, SEEK_SET)) {
		for (int i = 0; !found && i < header.e_phnum; i++)
			found = fread(&segment, sizeof(segment), 1, file) == 1 &&
				segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
				offset - segment.p_offset < segment.p_filesz;
	}
	fclose(file);
	if (!found)
		return false;
	mapping->bias = address - (offset - segment.p_offset + segment.p_vaddr);
	mapping->start = (mapping->bias + segment.p_vaddr) & -PAGE;
	mapping->end = (mapping->bias + segment.p_vaddr + segment.p_memsz + PAGE - 1) & -PAGE;
	mapping->offset = segment.p_offset & -PAGE;
	return true;
}

/* The guest shares QEMU's address space, so our own maps name its files. */
static bool find_file(struct mapping *mapping, uint64_t address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[PATH_MAX + 128];
	bool found = false;

	if (!maps)
		err(1, "lbrsim: /proc/self/maps");
	while (!found && fgets(line, sizeof(line), maps)) {
		uint64_t start, end, offset;
		/* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit. */
		int fields = sscanf(
			line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %4095[^\n]",
			&start, &end, &offset, &mapping->inode, mapping->path);

		found = fields == 5 && address >= start && address < end &&
			find_segment(mapping, address, address - start + offset);
	}
	fclose(maps);
	return found;
}

void mapping_find(uint64_t address, struct mapping *mapping)
{
	if (!find_file(mapping, address))
		*mapping = (struct mapping){
			.start = address & -PAGE,
			.end = (address & -PAGE) + PAGE,
			.path = "//anon",
		};
}
