/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a file on this machine is the one that a recorded object was mapped from. */
#ifndef PROFGEN_OBJECT_MATCH_H
#define PROFGEN_OBJECT_MATCH_H

#include <profgen/binary/elf_file.h>
#include <profgen/counts/counts.h>

/* The kernel's mark on a path that no longer leads to the mapped file. */
#define DELETED_SUFFIX " (deleted)"
/* Ours: the file has been replaced since; or the path led to another, as in a container. */
#define REPLACED_SUFFIX " (replaced)"
#define ELSEWHERE_SUFFIX " (elsewhere)"
#define DELETED_ADVICE \
	"give --binary a copy of the build that ran, such as of /proc/PID/exe while it runs"

/* Whether its path has one of those marks. Only an object with no build ID keeps them. */
bool object_is_displaced(const struct object *object);
bool object_is_marked_by_us(const struct object *object);

/* The name of its file without a mark or a process ID, so that it outlasts a run. */
const char *object_lasting_name(const struct object *object, struct string_pool *pool);

/* What became of a displaced object and what to do about it. */
const char *object_displacement(const struct object *object);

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

/* Whether @file is an output of BOLT, and only its build ID speaks for its being @object. */
bool object_is_unconfirmed(const struct object *object, const struct elf_file *file);

/* The file at @path, unless its build ID or its code leaves it in doubt that it is @object. */
struct elf_file *object_open_at(const struct object *object, const char *path);

/* Whether @file is what now lies at a path that @object was mapped by. */
bool object_path_leads_to(const struct object *object, const struct elf_file *file);

/* Whether two objects were mapped by one file name, as two builds of a program are. */
bool objects_share_name(const struct object *a, const struct object *b);

/* Whether its name is a library's. This is for objects whose file cannot be asked. */
bool object_looks_like_library(const struct object *object);

__error struct error *object_rebuilt_error(const struct object *object,
					   const struct elf_file *file);

#endif
