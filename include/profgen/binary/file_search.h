/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds binaries and their debug files on this machine, and never on the network. Each function
 * returns an open file that is the caller's, or NULL.
 */
#ifndef PROFGEN_FILE_SEARCH_H
#define PROFGEN_FILE_SEARCH_H

#include <profgen/base/vector.h>
#include <profgen/binary/elf_file.h>

/* Warns of each of @debug_dirs that cannot be searched. */
void file_search_check_dirs(const string_vector *debug_dirs);

/*
 * The executable with this build ID that ran as @path, from @debug_dirs or perf's build-ID cache.
 * It has @fingerprint. If that is 0, an output of BOLT is taken only from @debug_dirs.
 */
struct elf_file *file_search_executable(const struct build_id *build_id, u64 fingerprint,
					const char *path, const string_vector *debug_dirs);

/* The newest of the copies that perf's cache has of @path, but none from after @time, if not 0. */
struct elf_file *file_search_copy(const struct build_id *build_id, const char *path,
				  struct timespec time);

/* The vmlinux with this build ID: as above, or where builds and distributions leave it. */
struct elf_file *file_search_kernel(const struct build_id *build_id,
				    const string_vector *debug_dirs);

/* The same for the module that perf calls @name. */
struct elf_file *file_search_module(const struct build_id *build_id, const char *name,
				    const string_vector *debug_dirs);

/* A file with the DWARF of @executable: by build ID, by debug link, or in perf's cache. */
struct elf_file *file_search_debug(const struct elf_file *executable,
				   const string_vector *debug_dirs);

/* The file called @name into which dwz moved what @debug_file shares with others. */
struct elf_file *file_search_supplement(const struct elf_file *debug_file, const char *name,
					const struct build_id *build_id,
					const string_vector *debug_dirs);

#endif
