// SPDX-License-Identifier: GPL-2.0-only
/* The format is SHT_LLVM_BB_ADDR_MAP, in LLVM's "Extensions". */
#include <profgen/binary/block_map.h>
#include <profgen/binary/module_loader.h>

#define SHT_LLVM_BB_ADDR_MAP_V0 0x6fff4c08
#define SHT_LLVM_BB_ADDR_MAP 0x6fff4c0a
#define OLDEST_VERSION 2
#define NEWEST_VERSION 5

enum map_feature {
	FEATURE_ENTRY_COUNT = 1 << 0,
	FEATURE_FREQUENCIES = 1 << 1,
	FEATURE_PROBABILITIES = 1 << 2,
	FEATURE_RANGES = 1 << 3,
	FEATURE_NO_BLOCKS = 1 << 4,
	FEATURE_CALL_SITES = 1 << 5,
	FEATURE_HASHES = 1 << 6,
	FEATURE_POST_LINK = 1 << 7,
	FEATURES_KNOWN = (1 << 8) - 1,
};

enum block_flag {
	BLOCK_LANDING_PAD = 1 << 2,
	BLOCK_FALLS_THROUGH = 1 << 3,
};

static void read_range(struct block_map *map, struct cursor *in, u64 features, size_t address_size)
{
	u64 end = cursor_integer(in, address_size), count = cursor_uleb(in);

	while (!(features & FEATURE_NO_BLOCKS) && count-- && !in->failed) {
		u64 id = cursor_uleb(in), address = end + cursor_uleb(in), size = 0;

		/* Each call's end counts from the last, and so does the block's. */
		for (u64 calls = features & FEATURE_CALL_SITES ? cursor_uleb(in) : 0;
		     calls-- && !in->failed;)
			size += cursor_uleb(in);
		size += cursor_uleb(in);

		u64 flags = cursor_uleb(in);
		u64 hash = features & FEATURE_HASHES ? cursor_integer(in, sizeof(hash)) : 0;

		if (id > UINT32_MAX || size > UINT32_MAX)
			cursor_fail(in);
		vector_push(&map->blocks, (struct mapped_block){ address, hash, size, id,
								 flags & BLOCK_LANDING_PAD,
								 flags & BLOCK_FALLS_THROUGH });
		end = address + size;
	}
}

static void skip_numbers(struct cursor *in, u64 count)
{
	while (count-- && !in->failed)
		cursor_uleb(in);
}

/* What -pgo-analysis-map adds: the profile that the compiler had. */
static void skip_analysis(struct cursor *in, u64 features, size_t blocks)
{
	bool post_link = features & FEATURE_POST_LINK;

	skip_numbers(in, !!(features & FEATURE_ENTRY_COUNT));
	while (features & (FEATURE_FREQUENCIES | FEATURE_PROBABILITIES) && blocks--) {
		skip_numbers(in, !!(features & FEATURE_FREQUENCIES) + post_link);
		if (features & FEATURE_PROBABILITIES)
			skip_numbers(in, saturating_multiply(cursor_uleb(in), 2 + post_link));
	}
}

struct error *block_map_parse(struct block_map *map, struct cursor in, size_t address_size)
{
	while (cursor_left(&in)) {
		struct mapped_function function = { .first = map->blocks.count };
		unsigned int version = cursor_byte(&in);
		u64 features = cursor_integer(&in, version < 5 ? 1 : 2);

		if (version < OLDEST_VERSION || version > NEWEST_VERSION ||
		    features & ~FEATURES_KNOWN)
			return error_failure(
				"it has version %u with features %#x, and we read those of clang 19 to 22; build with one of them",
				version, (unsigned int)features);
		for (u64 ranges = features & FEATURE_RANGES ? cursor_uleb(&in) : 1;
		     ranges-- && !in.failed;)
			read_range(map, &in, features, address_size);
		function.count = map->blocks.count - function.first;
		function.has_hashes = features & FEATURE_HASHES;
		skip_analysis(&in, features, function.count);
		if (!function.count)
			continue;
		function.address = map->blocks.items[function.first].address;
		vector_push(&map->functions, function);
	}
	return in.failed ? error_failure("it is corrupt; copy or build the file again") : NULL;
}

static struct error *read_section(struct block_map *map, const struct elf_file *file,
				  Elf_Scn *section)
{
	struct cursor in = elf_file_contents(file, section);
	size_t size = cursor_left(&in);
	u8 *copy __free = NULL;
	struct error *err;

	if (file->header.e_type == ET_REL && size) {
		copy = memory_malloc(size);
		memcpy(copy, in.at, size);
		if ((err = module_relocate_section(file, section, copy, size)))
			return err;
		in = cursor_over(copy, size);
	}
	return block_map_parse(map, in, gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT));
}

static struct error *read_file(struct block_map *map, const struct elf_file *file)
{
	bool has_first_form = false;

	elf_for_each_section(section, file->elf) {
		has_first_form |= section.header.sh_type == SHT_LLVM_BB_ADDR_MAP_V0;
		if (section.header.sh_type != SHT_LLVM_BB_ADDR_MAP)
			continue;

		struct error *err =
			section.header.sh_flags & SHF_COMPRESSED ?
				error_failure(
					"it is compressed; link without --compress-sections") :
				read_section(map, file, section.handle);

		if (err)
			return error_wrap(err, "cannot read the block address map of %s",
					  file->path);
	}
	if (has_first_form && !map->functions.count)
		return error_failure(
			"the block address map of %s is from clang 14 or earlier, and we read those of clang 19 to 22; build with one of them and -fbasic-block-address-map",
			file->path);
	return NULL;
}

static int function_order(const void *left, const void *right)
{
	const struct mapped_function *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(a->first, b->first);
}

struct error *block_map_read(struct block_map *map, const struct image *image)
{
	struct error *err = read_file(map, image->executable);

	if (!err && !map->functions.count && image->debug_file)
		err = read_file(map, image->debug_file);
	vector_sort(&map->functions, function_order);
	return err;
}

void block_map_deinit(struct block_map *map)
{
	vector_deinit(&map->functions);
	vector_deinit(&map->blocks);
}

const struct mapped_function *block_map_function(const struct block_map *map, u64 address)
{
	return vector_find(&map->functions, item, compare(item->address, address));
}
