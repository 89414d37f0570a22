/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An executable or library as the linker laid it out: where its code lies, and the files that
 * describe it. Addresses, here and in all that uses an image, are link-time addresses.
 */
#ifndef PROFGEN_IMAGE_H
#define PROFGEN_IMAGE_H

#include <profgen/binary/symbol_table.h>

struct segment {
	u64 offset, size, address;
};

struct code_section {
	const char *name;
	u64 address, size;
	const u8 *bytes;
};

/* @section may be NULL. */
bool code_section_is_plt(const struct code_section *section);

/* A row of .eh_frame_hdr. Both are offsets from the start of that section. */
struct __attribute__((packed)) frame_row {
	u32 start, description;
};

/*
 * Where the functions with call-frame information start. Stripping leaves this table. A search
 * moves the hint, so each user takes a copy.
 */
struct frame_starts {
	const struct frame_row *items;
	size_t count;
	u64 base;
	size_t hint;		    /* where the last search ended */
	struct cursor descriptions; /* .eh_frame */
	u64 descriptions_address;
};

enum image_kind {
	IMAGE_USER,
	IMAGE_KERNEL, /* this and the next have offsets of their own; see kernel_image.h */
	IMAGE_MODULE,
};

struct image {
	enum image_kind kind;
	bool keeps_exit_code; /* of a module; see module_loader.h */
	struct elf_file *executable;
	struct elf_file *debug_file;	      /* a separate file with the DWARF, or NULL */
	const char *package;		      /* the .dwp that the user named, or NULL */
	VECTOR(struct segment) segments;      /* the executable ones */
	VECTOR(struct code_section) sections; /* by address */
	struct symbol_table symbols;
	struct frame_starts frame_starts;
	VECTOR(struct frame_row) frame_rows; /* for frame_starts, if the linker wrote none */
	u64_vector patch_sites;		     /* sorted; see kernel_image_patches() */
	u64 base;			     /* the page of the first executable segment */
	u64 load_start; /* the first page but 0 that a segment starts on, as in llvm-profgen */
};

void image_deinit(struct image *image);

#define NO_ADDRESS UINT64_MAX

/* The address of the byte at @offset in the file, or NO_ADDRESS if that is not code. */
u64 image_address(const struct image *image, u64 offset);

/* The reverse, for an address of code. */
u64 image_offset(const struct image *image, u64 address);

/* The section of code that holds @address, or NULL. */
const struct code_section *image_section(const struct image *image, u64 address);

/* What the file holds from @address to the end of its segment; empty if nothing. */
struct cursor image_contents(const struct image *image, u64 address);

/* The symbol that holds @address, or NULL. Of aliases it takes the one that perf would. */
const struct symbol *image_symbol(const struct image *image, u64 address);

/* Sets frame_starts, once the sections are read. */
void image_index_frames(struct image *image);

/* The first start at or after @address, or NO_ADDRESS. */
u64 frame_start_from(struct frame_starts *starts, u64 address);

/* The start of the function that holds @address, or NO_ADDRESS. */
u64 frame_start_holding(struct frame_starts *starts, u64 address);

/* Whether a function, or a part split from one, starts at @address. Needs no symbols. */
bool image_starts_function(const struct image *image, u64 address);

bool image_has_dwarf(const struct image *image);

/* The file that holds the pseudo probes, or NULL. */
const struct elf_file *image_probe_file(const struct image *image);

#endif
