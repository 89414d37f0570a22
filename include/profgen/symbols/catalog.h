/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pairs the objects of a recording with binaries on this machine: those that the user named, and
 * else the file at the recorded path or in a cache. It owns the binaries.
 */
#ifndef PROFGEN_CATALOG_H
#define PROFGEN_CATALOG_H

#include <stdatomic.h>

#include <profgen/counts/counts.h>
#include <profgen/symbols/loaded_binary.h>

typedef VECTOR(struct binary *) binary_vector;

struct catalog_entry {
	bool searched;
	struct binary *binary;
};

/* A file that another thread turns into a binary. */
struct preloaded_binary {
	struct file_version {
		u64 device, inode, seconds, nanoseconds;
	} key;
	struct elf_file *executable; /* until then */
	struct binary *binary;	     /* NULL if that failed */
	atomic_bool ready;
};

struct preloader {
	struct task task; /* while it runs, the rows must not move, and only ready ones be read */
	TABLE(struct preloaded_binary) binaries;
	atomic_size_t next; /* the first row that no thread has taken */
	size_t objects_seen;
	bool wanted, debug_info;
};

struct catalog {
	const string_vector *debug_dirs;
	const char *root;	     /* of --symfs, or NULL */
	struct timespec recorded_by; /* when the last input was written; 0 for a stream */
	binary_vector named, found;
	VECTOR(struct catalog_entry) objects; /* by object number */
	struct preloader preloader;
};

void catalog_deinit(struct catalog *catalog);

/* Call when the objects of the counts have been renumbered. */
void catalog_forget_numbers(struct catalog *catalog);

/* Adds a binary that the user named. @debug_path may be NULL. */
__must_check struct error *catalog_add(struct catalog *catalog, const char *path,
				       const char *debug_path, struct binary **binary);

/*
 * If a thread is spare, has it read the symbols, and perhaps the @debug_info, of the objects that
 * are new since the last call. What catalog_find() gives does not depend on that.
 */
void catalog_preload(struct catalog *catalog, const struct counts *counts, bool debug_info);

/* The binary that the user named for @object, which is one of @counts; or NULL. */
struct binary *catalog_named(const struct catalog *catalog, const struct counts *counts,
			     const struct object *object);

/* The binary of object @number, or NULL if it has none or none can be read. */
struct binary *catalog_find(struct catalog *catalog, const struct counts *counts, u32 number);

/* The instructions of object @number, or NULL if they cannot be had or decoded. */
struct code *catalog_code(struct catalog *catalog, const struct counts *counts, u32 number);

/* Like catalog_find(), with the symbols and DWARF of @debug_path; having none is an error. */
__must_check struct error *catalog_require(struct catalog *catalog, const struct counts *counts,
					   u32 number, const char *debug_path,
					   struct binary **binary);

/* Whether catalog_find() was asked for object @number, and what it gave. */
static inline bool catalog_searched(const struct catalog *catalog, u32 number)
{
	return number < catalog->objects.count && catalog->objects.items[number].searched;
}

static inline struct binary *catalog_found(const struct catalog *catalog, u32 number)
{
	return number < catalog->objects.count ? catalog->objects.items[number].binary : NULL;
}

#endif
