/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a file on this machine is the one that a recorded object was mapped from. */
#ifndef PROFGEN_OBJECT_MATCH_H
#define PROFGEN_OBJECT_MATCH_H

#include <profgen/binary/elf_file.h>
#include <profgen/counts/counts.h>

/* The kernel's mark on a path that no longer leads to the mapped file. */
#define DELETED_SUFFIX " (deleted)"
#define DELETED_ADVICE \
	"give --binary a copy of the build that ran, which /proc/PID/map_files holds while it runs"

/* Only an object with no build ID keeps the mark. */
bool object_is_deleted(const struct object *object);

/* From the least sure to the surest. */
enum match {
	MATCH_NONE,
	MATCH_OTHER_BUILD, /* the same name, and other code */
	MATCH_NAME,
	MATCH_PATH,
	MATCH_BUILD_ID,
};

/* @object is one of @counts. @file is what lies at @path, or NULL if nothing does. */
enum match object_match(const struct counts *counts, const struct object *object, const char *path,
			const struct elf_file *file);

/* Whether the file at @path differs from the fingerprint that was saved with @object. */
bool object_has_other_code(const struct object *object, const char *path);

/* Whether @file is what now lies at a path that @object was mapped by. */
bool object_path_leads_to(const struct object *object, const struct elf_file *file);

/* Whether two objects were mapped by one file name, as two builds of a program are. */
bool objects_share_name(const struct object *a, const struct object *b);

/* Whether its name is a library's. This is for objects whose file cannot be asked. */
bool object_looks_like_library(const struct object *object);

__error struct error *object_rebuilt_error(const struct object *object,
					   const struct elf_file *file);

#endif
