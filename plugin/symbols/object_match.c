// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/binary/kernel_image.h>
#include <profgen/symbols/object_match.h>

static size_t unmarked_length(const char *path)
{
	return strlen(path) - (has_suffix(path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0);
}

bool object_is_deleted(const struct object *object)
{
	return object->kind == OBJECT_FILE && has_suffix(object_path(object), DELETED_SUFFIX);
}

static bool same_name(const char *first, const char *second)
{
	const char *a = path_name(first), *b = path_name(second);

	return unmarked_length(a) == unmarked_length(b) && !memcmp(a, b, unmarked_length(a));
}

bool objects_share_name(const struct object *a, const struct object *b)
{
	vector_for_each(first, &a->paths)
		vector_for_each(second, &b->paths)
			if (same_name(*first, *second))
				return true;
	return false;
}

bool object_looks_like_library(const struct object *object)
{
	return strstr(path_name(object_path(object)), ".so");
}

bool object_path_leads_to(const struct object *object, const struct elf_file *file)
{
	vector_for_each(recorded, &object->paths) {
		char *path __free = memory_strndup(*recorded, unmarked_length(*recorded));
		struct stat status;

		if (path && !stat(path, &status) && same_file(&status, &file->status))
			return true;
	}
	return false;
}

bool object_has_other_code(const struct object *object, const char *path)
{
	u64 fingerprint = object->key.fingerprint ? fingerprint_of(path) : 0;

	return fingerprint && fingerprint != object->key.fingerprint;
}

/* The recording has no path for the kernel or a module. */
static bool could_be_kernel_code(const struct object *object, const char *path,
				 const struct elf_file *file)
{
	if (object->kind == OBJECT_MODULE) {
		char *name __free = kernel_module_name(path);

		return name && !strcmp(name, object_path(object));
	}
	return object->kind == OBJECT_KERNEL &&
	       (file ? elf_file_is_kernel(file) : has_prefix(path_name(path), "vmlinux"));
}

static enum match match_path(const struct object *object, const char *path,
			     const struct elf_file *file)
{
	enum match best = MATCH_NONE;

	if (object->kind != OBJECT_FILE)
		return could_be_kernel_code(object, path, file) ? MATCH_NAME : MATCH_NONE;
	if (file && !object_is_deleted(object) && object_path_leads_to(object, file))
		return MATCH_PATH;

	char *resolved __free = memory_watch(realpath(path, NULL));
	const char *real = resolved ?: path;

	vector_for_each(recorded, &object->paths) {
		if (!strcmp(*recorded, real))
			return MATCH_PATH;
		if (same_name(*recorded, path) || same_name(*recorded, real))
			best = MATCH_NAME;
	}
	return best;
}

static enum match match_alone(const struct object *object, const char *path,
			      const struct elf_file *file)
{
	if (file && build_id_equal(&object->key.build_id, &file->build_id))
		return MATCH_BUILD_ID;

	enum match match = match_path(object, path, file);
	bool other_id = file && file->build_id.size && object->key.build_id.size;

	return match && (other_id || object_has_other_code(object, path)) ? MATCH_OTHER_BUILD :
									    match;
}

/*
 * Old builds are kept under any name, so a file of another name will do if it can be nothing else.
 * A file that is known to be another object is most likely the replacement.
 */
enum match object_match(const struct counts *counts, const struct object *object, const char *path,
			const struct elf_file *file)
{
	enum match match = match_alone(object, path, file);

	if (!object_is_deleted(object) || !file)
		return match;

	bool is_library = !elf_file_is_program(file);
	bool by_elimination = !match && object_looks_like_library(object) == is_library;

	table_for_each(other, &counts->objects) {
		if (other == object || (!match && !by_elimination))
			continue;

		enum match rival = match_alone(other, path, file);

		if (match && rival >= MATCH_PATH)
			return MATCH_OTHER_BUILD;
		if (rival ||
		    (object_is_deleted(other) && object_looks_like_library(other) == is_library))
			by_elimination = false;
	}
	return by_elimination ? MATCH_NAME : match;
}

struct error *object_rebuilt_error(const struct object *object, const struct elf_file *file)
{
	if (object_is_deleted(object))
		return error_failure("%s is not the build that ran as %s; " DELETED_ADVICE,
				     file->path, object_path(object));
	if (object->key.fingerprint)
		return error_failure(
			"%s was rebuilt, or is not the binary that ran: its code is not what %s held when the counts were made; "
			"give --binary the build that ran",
			file->path, object_path(object));
	return error_failure(
		"%s was rebuilt, or is not the binary that ran: its build ID is %s, but the recording of %s has %s; "
		"record again, or give --binary the build that ran",
		file->path, build_id_text(&file->build_id).hex, object_path(object),
		build_id_text(&object->key.build_id).hex);
}
