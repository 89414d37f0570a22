/* SPDX-License-Identifier: GPL-2.0-only */
/* The numbers that the writers of the binary profiles share with their readers. */
#ifndef PROFGEN_PROFILE_MAGIC_H
#define PROFGEN_PROFILE_MAGIC_H

#define EXTBINARY_MAGIC 0x5350524f46343204
#define EXTBINARY_VERSION 103

enum extbinary_section {
	SECTION_SUMMARY = 1,
	SECTION_NAMES,
	SECTION_SYMBOLS,
	SECTION_OFFSETS,
	SECTION_METADATA,
	SECTION_CONTEXTS,
	SECTION_PROFILES = 32,
};

#define SECTION_IS_COMPRESSED 1ULL
#define SUMMARY_IS_BRACKETED (2ULL << 32)
#define SUMMARY_HAS_FS_DISCRIMINATORS (4ULL << 32)
#define SUMMARY_IS_PREINLINED (16ULL << 32)
#define OFFSETS_ARE_ORDERED (1ULL << 32)
#define METADATA_HAS_CHECKSUMS (1ULL << 32)
#define METADATA_HAS_ATTRIBUTES (2ULL << 32)
#define NAMES_ARE_HASHES (1ULL << 32)
#define NAMES_HAVE_ONE_SIZE (2ULL << 32)
/* Without it the compiler strips ".__uniq.N" from its own names, which then match nothing. */
#define NAMES_ARE_UNIQUE (4ULL << 32)

#define AFDO_MAGIC 0x67636461
#define AFDO_NEWEST_VERSION 3
#define AFDO_SUMMARY 0xa8000000
#define AFDO_NAMES 0xaa000000
#define AFDO_FUNCTIONS 0xac000000
#define AFDO_MODULES 0xae000000

/* The discriminator of a line that has a count but no code. GCC 11 and 12 ignore discriminators. */
#define AFDO_FILLER 0xffff

#endif
