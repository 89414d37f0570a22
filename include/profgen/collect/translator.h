/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns the run-time addresses of samples into places, adding objects to the counts as they appear.
 *
 * What is learnt about a page holds only for samples of the same address space, as any page may be
 * remapped between two samples. Where samples keep coming from one mapping of a file, its extent is
 * learnt too, and its addresses then need no look-up.
 */
#ifndef PROFGEN_TRANSLATOR_H
#define PROFGEN_TRANSLATOR_H

#include <profgen/collect/file_identity.h>
#include <profgen/collect/kernel_map.h>

/* No machine maps less than this. */
#define TRANSLATOR_PAGE_BITS 12
#define TRANSLATOR_PAGES 4096

struct translated_page {
	u64 page, address_space;
	place_t place;	 /* of its first byte; 0 if it holds no file's code */
	u32 offset_mask; /* 0 if `place` is, which spares each address a test */
	bool in_file;
};

/* Addresses of user code that follow one another in one file. It is shorter than 2 GB. */
struct known_map {
	u64 start, size;
	place_t place; /* of `start` */
};

struct growing_map {
	struct {
		u64 address_space;
		u64 bias; /* an address less its place */
	} key;
	struct known_map known;
	u32 samples;
	bool found_start, found_end;
};

/* The object that perf's pointers last stood for. perf may reuse them, so the name is checked. */
struct object_hint {
	struct object_hint_key {
		const char *path;
		const u8 *build_id;
		u64 build_id_start, window;
	} key;
	u32 object;
	const char *path; /* a pooled copy; NULL until `object` is set */
};

struct translator {
	struct counts *counts;
	const char *root; /* goes before the path of each file, or is NULL */
	struct file_evidence evidence;
	const struct sample *sample;
	u64 address_space;
	struct known_map map; /* mostly around the sample's IP; may be empty */
	bool map_is_whole;    /* it will not grow */
	u32 salt;	      /* spreads the address spaces over `pages` */
	struct error *error;  /* the first failure, which the owner takes; places are 0 after it */
	struct {
		const char *path; /* perf's pointer, in this sample */
		u32 object;
	} last_file;
	struct kernel_map kernel;
	TABLE(struct object_hint) hints;
	TABLE(struct growing_map) maps;
	struct translated_page pages[TRANSLATOR_PAGES];
};

void translator_deinit(struct translator *translator);

/* Starts on @sample, and returns the place of its IP. */
place_t translator_begin(struct translator *translator, const struct sample *sample);

const struct translated_page *translator_load_page(struct translator *translator, u64 address);

static inline struct translated_page *translator_slot(struct translator *translator, u64 page)
{
	return &translator->pages[((page ^ page >> 12) + translator->salt) % TRANSLATOR_PAGES];
}

/*
 * The place of any address of a stack. If no file describes it, perf's name for it goes into the
 * counts; for a return address, that of the call.
 */
place_t translator_frame(struct translator *translator, u64 address, bool is_return);

/* Does the same for the sample's IP, whose place is @ip. Returns the sample's command. */
const char *translator_name_ip(struct translator *translator, place_t ip);

static inline bool known_map_holds(const struct known_map *map, u64 address)
{
	return address - map->start < map->size;
}

static inline place_t known_map_place(const struct known_map *map, u64 address)
{
	return map->place + (address - map->start);
}

static inline const struct translated_page *translator_page(struct translator *translator,
							    u64 address)
{
	u64 page = address >> TRANSLATOR_PAGE_BITS;
	const struct translated_page *slot = translator_slot(translator, page);

	if (unlikely(slot->page != page || slot->address_space != translator->address_space))
		slot = translator_load_page(translator, address);
	return slot;
}

/* The place of an address in a file or the kernel; 0 for anything else. */
static __always_inline place_t translator_place(struct translator *translator, u64 address)
{
	if (known_map_holds(&translator->map, address))
		return known_map_place(&translator->map, address);

	const struct translated_page *page = translator_page(translator, address);

	return page->place + (address & page->offset_mask);
}

/* A map that holds @address, if only its page; or an empty one. */
static __always_inline struct known_map translator_map(struct translator *translator, u64 address)
{
	if (known_map_holds(&translator->map, address))
		return translator->map;

	const struct translated_page *page = translator_page(translator, address);

	return (struct known_map){ page->page << TRANSLATOR_PAGE_BITS,
				   page->in_file && !(address >> 63) ? page->offset_mask + 1 : 0,
				   page->place };
}

#endif
