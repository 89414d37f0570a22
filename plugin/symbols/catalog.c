// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/binary/file_search.h>
#include <profgen/symbols/catalog.h>
#include <profgen/symbols/object_match.h>

static const struct build_id any_build;

void catalog_deinit(struct catalog *catalog)
{
	catalog->preloader.next = catalog->preloader.binaries.count;
	task_wait(&catalog->preloader.task);
	table_for_each(preloaded, &catalog->preloader.binaries) {
		elf_file_close(preloaded->executable);
		binary_destroy(preloaded->binary);
	}
	table_deinit(&catalog->preloader.binaries);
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
	catalog->preloader.objects_seen = 0;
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

	if (!err)
		vector_push(list, *binary);
	return err;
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
	/* The paths of a recording have the root already, and those of saved counts have not. */
	vector_for_each(path, &object->paths) {
		char *rooted __free =
			catalog->root ? path_format("%s%s", catalog->root, *path) : NULL;

		if (**path == '/')
			file = first_of(file, object_open_at(object, rooted),
					object_open_at(object, *path));
	}
	vector_for_each(path, &object->paths)
		file = file  ?:
			       file_search_executable(&object->key.build_id,
						      object->key.fingerprint, *path,
						      catalog->debug_dirs);
	return file;
}

struct binary *catalog_named(const struct catalog *catalog, const struct counts *counts,
			     const struct object *object)
{
	enum match best = MATCH_OTHER_BUILD;
	struct binary *binary = NULL;

	vector_for_each(named, &catalog->named) {
		const struct elf_file *file = (*named)->image.executable;
		enum match match = object_match(counts, object, file->path, file);

		/* The file at the path of a displaced object is the last choice. */
		if (match > best || (match == best && binary && object_is_displaced(object) &&
				     object_path_leads_to(object, binary->image.executable))) {
			best = match;
			binary = *named;
		}
	}
	return binary;
}

static struct file_version version_of(const struct elf_file *file)
{
	return (struct file_version){ file->status.st_dev, file->status.st_ino,
				      file->status.st_mtim.tv_sec, file->status.st_mtim.tv_nsec };
}

/* False if no row is left. Several threads may run this at once. */
static bool preload_next(struct catalog *catalog)
{
	struct preloader *preloader = &catalog->preloader;
	size_t index = preloader->next;
	struct debug_info *info;

	do {
		if (index == preloader->binaries.count)
			return false;
	} while (!atomic_compare_exchange_weak(&preloader->next, &index, index + 1));

	struct preloaded_binary *row = &preloader->binaries.items[index];

	error_destroy(
		binary_create(take(row->executable), NULL, catalog->debug_dirs, &row->binary));
	if (row->binary && preloader->debug_info && image_has_dwarf(&row->binary->image))
		error_destroy(binary_debug_info(row->binary, &info));
	row->ready = true;
	return true;
}

static void preload_all(void *catalog)
{
	while (preload_next(catalog))
		continue;
}

/* Takes over @executable, which may be NULL. */
static void plan_preload(struct preloader *preloader, struct elf_file *executable)
{
	struct file_version key = executable ? version_of(executable) : (struct file_version){};

	if (executable && !table_find(&preloader->binaries, &key))
		table_get(&preloader->binaries, &key)->executable = executable;
	else
		elf_file_close(executable);
}

void catalog_preload(struct catalog *catalog, const struct counts *counts, bool debug_info)
{
	struct preloader *preloader = &catalog->preloader;

	preloader->wanted = true;
	if (task_is_busy(&preloader->task))
		return;
	task_wait(&preloader->task);
	preloader->debug_info = debug_info;
	while (preloader->objects_seen < counts->objects.count) {
		u32 number = preloader->objects_seen++;
		const struct object *object = &counts->objects.items[number];

		if (object->kind == OBJECT_FILE && !catalog_searched(catalog, number) &&
		    !catalog_named(catalog, counts, object))
			plan_preload(preloader, open_object(catalog, object));
	}
	if (preloader->next < preloader->binaries.count)
		task_start(&preloader->task, preload_all, catalog);
}

/* The path counts too, as it tells where the debug file may be. */
static struct binary *find_preloaded(struct catalog *catalog, const struct elf_file *executable)
{
	struct file_version key = version_of(executable);
	const struct preloaded_binary *row = table_find(&catalog->preloader.binaries, &key);

	if (!row)
		return NULL;
	while (!row->ready && preload_next(catalog))
		continue;
	if (!row->ready)
		task_wait_lending(&catalog->preloader.task);
	if (!row->binary || strcmp(binary_path(row->binary), executable->path) != 0)
		return NULL;
	return row->binary;
}

static struct binary *search(struct catalog *catalog, const struct counts *counts,
			     const struct object *object)
{
	struct binary *binary = catalog_named(catalog, counts, object);

	if (binary || object->kind == OBJECT_UNMAPPED || object->kind == OBJECT_ANONYMOUS)
		return binary;

	struct elf_file *executable = open_object(catalog, object);

	if (!executable || (binary = find_preloaded(catalog, executable)))
		elf_file_close(executable);
	else
		error_destroy(add_binary(catalog, &catalog->found, executable, NULL, &binary));
	return binary;
}

struct binary *catalog_find(struct catalog *catalog, const struct counts *counts, u32 number)
{
	while (catalog->objects.count <= number)
		vector_push(&catalog->objects, (struct catalog_entry){});

	struct catalog_entry *entry = &catalog->objects.items[number];

	if (entry->searched)
		return entry->binary;
	/* Some objects appear while the other thread is busy, or with the last samples. */
	if (catalog->preloader.wanted)
		catalog_preload(catalog, counts, catalog->preloader.debug_info);
	entry->binary = search(catalog, counts, &counts->objects.items[number]);
	entry->searched = true;
	return entry->binary;
}

struct code *catalog_code(struct catalog *catalog, const struct counts *counts, u32 number)
{
	struct binary *binary = catalog_find(catalog, counts, number);
	struct code *code = binary ? binary_code_or_bytes(binary) : NULL;

	return code && code_is_decodable(code) ? code : NULL;
}

static struct error *explain_missing(const struct object *object)
{
	struct elf_file *file = elf_file_try(object_path(object), &any_build);
	struct build_id_text id = build_id_text(&object->key.build_id);
	const char *id_text = object->key.build_id.size ? id.hex : "not recorded";
	struct error *err;

	if (file && (file->build_id.size || object->key.fingerprint))
		err = object_rebuilt_error(object, file);
	else if (object_is_displaced(object))
		err = error_failure("cannot find %s: %s", object_path(object),
				    object_displacement(object));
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

	*binary = catalog_find(catalog, counts, number);
	if (*binary && !debug_path)
		return NULL;

	struct elf_file *executable = *binary ? elf_file_try(binary_path(*binary), &any_build) :
						open_object(catalog, object);

	return executable ? add_binary(catalog, &catalog->found, executable, debug_path, binary) :
			    explain_missing(object);
}
