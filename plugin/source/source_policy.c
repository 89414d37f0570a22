// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source/source_policy.h>

/*
 * LLVM packs a base, a duplication factor and a copy number from the low bit up. A field is a lone
 * 1 for zero, or else 7 or 14 bits wide, as its bit 6 says.
 */
static u32 first_field(u32 packed)
{
	if (packed & 1)
		return 0;
	return (packed >> 1 & 0x1f) | (packed & 0x40 ? (packed >> 7 & 0x7f) << 5 : 0);
}

static u32 later_fields(u32 packed)
{
	if (packed & 1)
		return packed >> 1;
	return packed >> (packed & 0x40 ? 14 : 7);
}

/* A pseudo probe's discriminator may carry the ordinary base along. */
static u32 probe_base(u32 discriminator)
{
	return discriminator & 1 << 28 ? discriminator >> 16 & 7 : discriminator >> 3 & 0xffff;
}

static u32 packed_base(u32 discriminator)
{
	bool is_probe = discriminator > 7 && (discriminator & 7) == 7;

	return is_probe ? probe_base(discriminator) : first_field(discriminator);
}

static u32 packed_factor(u32 discriminator)
{
	return first_field(later_fields(discriminator)) ?: 1;
}

static u32 whole_discriminator(u32 discriminator)
{
	return discriminator;
}

static u32 no_factor(u32 discriminator __unused)
{
	return 1;
}

const struct source_policy *source_policy_llvm(const struct image *image)
{
	static const struct source_policy packed = { packed_base,
						     .duplication_factor = packed_factor };
	static const struct source_policy flow_sensitive = { whole_discriminator,
							     .duplication_factor = no_factor };

	return image->symbols.fs_discriminators ? &flow_sensitive : &packed;
}

static u32 no_discriminator(u32 discriminator __unused)
{
	return 0;
}

static u32 short_discriminator(u32 discriminator)
{
	return discriminator & 0xffff;
}

/* GCC 16 has the base in bits 0-7, a factor in bits 8-14, and the number of a copy above. */
#define GCC_COPY_BITS 0xffff8000

static u32 layered_base(u32 discriminator)
{
	return discriminator & (GCC_COPY_BITS | 0xff);
}

/* Where nothing was copied, those bits are the overflow of a line with very many blocks. */
static u32 layered_factor(u32 discriminator)
{
	return discriminator & GCC_COPY_BITS ? (discriminator >> 8 & 0x7f) ?: 1 : 1;
}

const struct source_policy *source_policy_gcc(unsigned int version)
{
	/* GCC 11 takes the count of a call target for the length of a list, and may crash. */
	static const struct source_policy oldest = { no_discriminator, no_factor,
						     .adds_clones = true, .targets = TARGETS_NONE };
	static const struct source_policy by_line = { no_discriminator, no_factor,
						      .adds_clones = true,
						      .targets = TARGETS_INDIRECT };
	static const struct source_policy plain = { short_discriminator, no_factor,
						    .adds_clones = true,
						    .targets = TARGETS_INDIRECT };
	static const struct source_policy layered = {
		layered_base,	     layered_factor,	    GCC_COPY_BITS,
		.adds_clones = true, .by_symbols = true,    .absent_is_cold = true,
		.knows_files = true, .by_statements = true, .targets = TARGETS_INDIRECT
	};

	if (version < 12)
		return &oldest;
	return version < 13 ? &by_line : version < 16 ? &plain : &layered;
}
