// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source_policy.h>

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
	static const struct source_policy packed = { packed_base, packed_factor };
	static const struct source_policy flow_sensitive = { whole_discriminator, no_factor };

	return image->symbols.fs_discriminators ? &flow_sensitive : &packed;
}
