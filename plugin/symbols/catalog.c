// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/catalog.h>
#include <profgen/file_search.h>
#include <profgen/fingerprint.h>
#include <profgen/kernel_image.h>
#include <profgen/path.h>
#include <profgen/shortage.h>

static const struct build_id any_build;

void catalog_deinit(struct catalog *catalog)
{
	vector_for_each(binary, &catalog->named)
		binary_destroy(*binary);
	vector_for_each(binary, &catalog->found)
		binary_destroy(*binary);
	vector_deinit(&catalog->named);
	vector_deinit(&catalog->found);
	vector_deinit(&catalog->objects);
}

void catalog_forget_numbers(struct catalog *catalog)
{
	catalog->objects.count = 0;
}

static enum likeness path_likeness(const char *recorded, const char *path, const char *real)
{
	struct stat a, b;

	if (!strcmp(recorded, real) ||
	    (!stat(recorded, &a) && !stat(path, &b) && same_file(&a, &b)))
		return SAME_PATH;
	if (!strcmp(path_name(recorded), path_name(path)) ||
	    !strcmp(path_name(recorded), path_name(real)))
		return SAME_NAME;
	return UNRELATED;
}

/* The recording has no path for the kernel or a module. */
static bool could_be_kernel_code(const struct object *object, const char *path)
{
	if (object->kind == OBJECT_MODULE) {
		char *name __free = shortage_watch(kernel_module_name(path));

		return name && !strcmp(name, object_path(object));
	}
	if (object->kind != OBJECT_KERNEL)
		return false;

	struct elf_file *file = elf_file_try(path, &any_build);
	bool is_kernel = file ? elf_file_is_kernel(file) : has_prefix(path_name(path), "vmlinux");

	elf_file_close(file);
	return is_kernel;
}

static bool has_other_code(const struct object *object, const char *path)
{
	u64 fingerprint = object->key.fingerprint ? fingerprint_of(path) : 0;

	return fingerprint && fingerprint != object->key.fingerprint;
}

enum likeness object_likeness(const struct object *object, const char *path,
			      const struct build_id *build_id)
{
	enum likeness best = UNRELATED;

	if (build_id_equal(&object->key.build_id, build_id))
		return SAME_BUILD;
	if (object->kind == OBJECT_FILE) {
		char *real __free = shortage_watch(realpath(path, NULL));

		vector_for_each(recorded, &object->paths)
			best = max(best, path_likeness(*recorded, path, real ?: path));
	} else if (could_be_kernel_code(object, path)) {
		best = SAME_NAME;
	}
	if (best && has_other_code(object, path))
		return OTHER_BUILD;
	return best && build_id->size && object->key.build_id.size ? OTHER_BUILD : best;
}

struct error *object_rebuilt_error(const struct object *object, const struct elf_file *file)
{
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

static bool serves(const struct binary *binary, const struct elf_file *executable,
		   const char *debug_path)
{
	const struct elf_file *debug_file = binary->image.debug_file;

	return same_file(&binary->image.executable->status, &executable->status) &&
	       (!debug_path || (debug_file && !strcmp(debug_file->path, debug_path)));
}

/* Takes over @executable. */
static struct error *add_binary(struct catalog *catalog, binary_vector *list,
				struct elf_file *executable, const char *debug_path,
				struct binary **binary)
{
	struct error *err = binary_create(executable, debug_path, catalog->debug_dirs, binary);

	if (err || vector_push(list, *binary))
		return err;
	binary_destroy(take(*binary));
	return &error_no_memory;
}

struct error *catalog_add(struct catalog *catalog, const char *path, const char *debug_path,
			  struct binary **binary)
{
	struct elf_file *executable;
	struct error *err;

	if ((err = elf_file_open(path, &executable)))
		return err;
	vector_for_each(known, &catalog->named) {
		if (serves(*known, executable, debug_path)) {
			elf_file_close(executable);
			*binary = *known;
			return NULL;
		}
	}
	return add_binary(catalog, &catalog->named, executable, debug_path, binary);
}

static struct elf_file *open_object(const struct catalog *catalog, const struct object *object)
{
	struct elf_file *file = NULL;

	if (object->kind == OBJECT_KERNEL)
		return file_search_kernel(&object->key.build_id, catalog->debug_dirs);
	if (object->kind == OBJECT_MODULE)
		return file_search_module(&object->key.build_id, object_path(object),
					  catalog->debug_dirs);
	vector_for_each(path, &object->paths)
		if (!file && (*path)[0] == '/' && !has_other_code(object, *path))
			file = elf_file_try(*path, &object->key.build_id);
	if (file)
		return file;
	return file_search_executable(&object->key.build_id, path_name(object_path(object)),
				      catalog->debug_dirs);
}

static struct error *search(struct catalog *catalog, const struct object *object,
			    struct binary **binary)
{
	enum likeness best = OTHER_BUILD;

	vector_for_each(named, &catalog->named) {
		const struct elf_file *file = (*named)->image.executable;
		enum likeness likeness = object_likeness(object, file->path, &file->build_id);

		if (likeness > best) {
			best = likeness;
			*binary = *named;
		}
	}
	if (*binary || object->kind == OBJECT_UNMAPPED || object->kind == OBJECT_ANONYMOUS)
		return NULL;

	struct elf_file *executable = open_object(catalog, object);
	struct error *err =
		executable ? add_binary(catalog, &catalog->found, executable, NULL, binary) : NULL;

	if (err == &error_no_memory)
		return err;
	error_destroy(err);
	return NULL;
}

struct error *catalog_find(struct catalog *catalog, const struct counts *counts, u32 number,
			   struct binary **binary)
{
	while (catalog->objects.count <= number)
		if (!vector_push(&catalog->objects, (struct catalog_entry){}))
			return &error_no_memory;

	struct catalog_entry *entry = &catalog->objects.items[number];
	struct error *err = entry->searched ?
				    NULL :
				    search(catalog, &counts->objects.items[number], &entry->binary);

	entry->searched = !err;
	*binary = entry->binary;
	return err;
}

struct error *catalog_code(struct catalog *catalog, const struct counts *counts, u32 number,
			   struct code **code)
{
	struct binary *binary;
	struct error *err = catalog_find(catalog, counts, number, &binary);

	*code = NULL;
	if (err || !binary || !(err = binary_code(binary, code)) || err == &error_no_memory)
		return err;
	/* A profile that cannot do without the code meets the same error. */
	error_destroy(err);
	*code = NULL;
	return NULL;
}

static struct error *explain_missing(const struct object *object)
{
	struct elf_file *file = elf_file_try(object_path(object), &any_build);
	struct build_id_text id = build_id_text(&object->key.build_id);
	const char *id_text = object->key.build_id.size ? id.hex : "not recorded";
	struct error *err;

	if (file && (file->build_id.size || object->key.fingerprint))
		err = object_rebuilt_error(object, file);
	else if (object->kind == OBJECT_KERNEL)
		err = error_failure(
			"cannot find the kernel's vmlinux (build ID %s); install its debug package, or name it with --binary",
			id_text);
	else
		err = error_failure(
			"cannot find the binary %s (build ID %s); name a copy with --binary",
			object_path(object), id_text);
	elf_file_close(file);
	return err;
}

struct error *catalog_require(struct catalog *catalog, const struct counts *counts, u32 number,
			      const char *debug_path, struct binary **binary)
{
	const struct object *object = &counts->objects.items[number];
	struct error *err = catalog_find(catalog, counts, number, binary);

	if (err || (*binary && !debug_path))
		return err;

	struct elf_file *executable = *binary ? elf_file_try(binary_path(*binary), &any_build) :
						open_object(catalog, object);

	return executable ? add_binary(catalog, &catalog->found, executable, debug_path, binary) :
			    explain_missing(object);
}
