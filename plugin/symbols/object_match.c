// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/binary/kernel_image.h>
#include <profgen/symbols/object_match.h>

static size_t unmarked_length(const char *path)
{
	static const char *const marks[] = { DELETED_SUFFIX, REPLACED_SUFFIX, ELSEWHERE_SUFFIX };

	array_for_each(mark, marks)
		if (has_suffix(path, *mark))
			return strlen(path) - strlen(*mark);
	return strlen(path);
}

bool object_is_displaced(const struct object *object)
{
	return object->kind == OBJECT_FILE &&
	       object_path(object)[unmarked_length(object_path(object))];
}

bool object_is_marked_by_us(const struct object *object)
{
	return object_is_displaced(object) && !has_suffix(object_path(object), DELETED_SUFFIX);
}

const char *object_lasting_name(const struct object *object, struct string_pool *pool)
{
	const char *name = path_name(object_path(object));

	if (object->kind == OBJECT_ANONYMOUS && has_suffix(name, ".map"))
		name = "perf-PID.map";
	return string_pool_add_bytes(pool, name, unmarked_length(name));
}

const char *object_displacement(const struct object *object)
{
	if (has_suffix(object_path(object), DELETED_SUFFIX))
		return "it was replaced or removed while it ran, and has no recorded build ID; " DELETED_ADVICE;
	if (has_suffix(object_path(object), REPLACED_SUFFIX))
		return "it was rebuilt or replaced after it began to run, and its build ID was not recorded before that; give --binary a copy of the build that ran";
	return "it ran in a container or on another machine, as the file at that path here has another inode, "
	       "and no build ID shows that they are one build; give --binary a copy of the build that ran";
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

		if (!stat(path, &status) && same_file(&status, &file->status))
			return true;
	}
	return false;
}

static bool has_other_code(const struct object *object, const struct elf_file *file)
{
	u64 fingerprint = object->key.fingerprint ? fingerprint_of(file) : 0;

	return fingerprint && fingerprint != object->key.fingerprint;
}

bool object_is_unconfirmed(const struct object *object, const struct elf_file *file)
{
	return object->kind == OBJECT_FILE && !object->key.fingerprint &&
	       object->key.build_id.size && is_bolt_output(file);
}

struct elf_file *object_open_at(const struct object *object, const char *path)
{
	struct elf_file *file = elf_file_try(path, &object->key.build_id);

	if (file && (has_other_code(object, file) || object_is_unconfirmed(object, file)))
		elf_file_close(take(file));
	return file;
}

/* The recording has no path for the kernel or a module. */
static bool could_be_kernel_code(const struct object *object, const char *path,
				 const struct elf_file *file)
{
	if (object->kind == OBJECT_MODULE) {
		char *name __free = kernel_module_name(path);

		return !strcmp(name, object_path(object));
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
	if (file && !object_is_displaced(object) && object_path_leads_to(object, file))
		return MATCH_PATH;

	char *real __free = path_resolved(path);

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
	enum match match = match_path(object, path, file);

	if (file && build_id_equal(&object->key.build_id, &file->build_id)) {
		if (has_other_code(object, file))
			return MATCH_OTHER_BUILD;
		/* Among outputs of BOLT that nothing confirms, the name decides. */
		return !match && object_is_unconfirmed(object, file) ? MATCH_NAME : MATCH_BUILD_ID;
	}
	/* Without a build ID, the code tells a copy that is kept under another name. */
	if (!match && !object->key.build_id.size && object->key.fingerprint &&
	    object->key.fingerprint == fingerprint_of(file))
		return MATCH_NAME;

	bool other_id = file && file->build_id.size && object->key.build_id.size;

	return match && (other_id || has_other_code(object, file)) ? MATCH_OTHER_BUILD : match;
}

/*
 * Old builds are kept under any name, so a file of another name will do if it can be nothing else.
 * A file that is known to be another object is most likely the replacement.
 */
enum match object_match(const struct counts *counts, const struct object *object, const char *path,
			const struct elf_file *file)
{
	enum match match = match_alone(object, path, file);

	if (!object_is_displaced(object) || !file)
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
		    (object_is_displaced(other) && object_looks_like_library(other) == is_library))
			by_elimination = false;
	}
	return by_elimination ? MATCH_NAME : match;
}

struct error *object_rebuilt_error(const struct object *object, const struct elf_file *file)
{
	if (object_is_displaced(object))
		return error_failure("%s is not the build that ran as %s; " DELETED_ADVICE,
				     file->path, object_path(object));
	if (build_id_equal(&object->key.build_id, &file->build_id))
		return error_failure(
			"%s %s the binary that ran as %s: BOLT gives one build ID to all its outputs, and %s; "
			"record again, or give --binary the output that ran",
			file->path, object->key.fingerprint ? "is not" : "may not be",
			object_path(object),
			object->key.fingerprint ? "this one has other code" :
						  "this one is newer than the recording");
	if (!object->key.build_id.size)
		return error_failure(
			"%s was rebuilt, or is not the binary that ran: its code is not what %s held then; "
			"give --binary the build that ran",
			file->path, object_path(object));
	return error_failure(
		"%s was rebuilt, or is not the binary that ran: its build ID is %s, but the recording of %s has %s; "
		"record again, or give --binary the build that ran",
		file->path, build_id_text(&file->build_id).hex, object_path(object),
		build_id_text(&object->key.build_id).hex);
}
