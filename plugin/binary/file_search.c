// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <glob.h>
#include <libdeflate.h>
#include <unistd.h>

#include <profgen/base/buffer.h>
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/binary/file_search.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/binary/kernel_image.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define KERNEL_PLACES "{boot/vmlinux*,lib/modules/*/vmlinux,lib/modules/*/build/vmlinux}"

struct search {
	const struct build_id *build_id;
	bool (*suits)(const struct search *search, const struct elf_file *file);
	const struct elf_file *executable; /* whose debug file is wanted */
	u32 checksum; /* from the debug link; it stands in for a missing or shared build ID */
	u64 fingerprint;
	bool in_cache; /* and not in a folder that the user named */
	struct elf_file *found;
};

static bool has_code(const struct search *search __unused, const struct elf_file *file)
{
	return elf_file_section(file, ".text");
}

static bool has_same_code(const struct search *search, const struct elf_file *file)
{
	if (search->fingerprint)
		return fingerprint_of(file) == search->fingerprint;
	return has_code(search, file) && !(search->in_cache && is_bolt_output(file));
}

static bool has_dwarf(const struct search *search, const struct elf_file *file)
{
	size_t size;

	if (!elf_file_debug_section(file, "info") ||
	    is_of_other_bolt_output(file, search->executable))
		return false;
	if (search->build_id->size && !(search->checksum && is_bolt_output(search->executable)))
		return true;

	const char *bytes = elf_rawfile(file->elf, &size);

	return bytes && libdeflate_crc32(0, bytes, size) == search->checksum;
}

__printf(2, 3) static void try_path(struct search *search, const char *format, ...)
{
	struct buffer path __buffer = {};
	va_list arguments;

	if (search->found)
		return;
	va_start(arguments, format);
	buffer_vprintf(&path, format, arguments);
	va_end(arguments);
	search->found = elf_file_try(buffer_text(&path), search->build_id);
	if (search->found && search->suits && !search->suits(search, search->found))
		elf_file_close(take(search->found));
}

/* Covers the layouts of distributions, of perf's cache, and of debuginfod's. */
static void try_build_id_tree(struct search *search, const char *root)
{
	static const char *const endings[] = { ".debug", "", "/debug", "/elf" };
	struct build_id_text id = build_id_text(search->build_id);

	if (!search->build_id->size)
		return;
	array_for_each(ending, endings)
		try_path(search, "%s/.build-id/%.2s/%s%s", root, id.hex, id.hex + 2, *ending);
	try_path(search, "%s/%s/debuginfo", root, id.hex);
	try_path(search, "%s/%s/executable", root, id.hex);
}

enum {
	CACHES = 2
};

/* Under --symfs, perf points the variable away from the user's cache, so there can be two. */
static char *cache_folder(int number)
{
	const char *base = getenv(number ? "HOME" : "PERF_BUILDID_DIR");

	return base ? path_format("%s%s", base, number ? "/.debug" : "") : NULL;
}

static void try_directories(struct search *search, const char *name,
			    const string_vector *debug_dirs)
{
	vector_for_each(directory, debug_dirs) {
		try_build_id_tree(search, *directory);
		try_path(search, "%s/%s", *directory, name);
		try_path(search, "%s/%s.debug", *directory, name);
	}
	search->in_cache = true;
	try_build_id_tree(search, SYSTEM_DEBUG_DIR);
	for (int i = 0; i < CACHES; i++) {
		char *cache __free = cache_folder(i);

		if (cache)
			try_build_id_tree(search, cache);
	}
}

/* The tree of build IDs has one link for each, but the cache has a folder for each path too. */
static struct elf_file *find_copy(const struct build_id *build_id, u64 fingerprint,
				  const char *path, struct timespec time)
{
	struct elf_file *best = NULL;

	for (int i = 0; i < CACHES; i++) {
		char *cache __free = cache_folder(i);
		char *folder __free =
			cache ? path_format("%s%s/%s", cache, path, build_id_text(build_id).hex) :
				NULL;
		DIR *entries = folder ? memory_watch(opendir(folder)) : NULL;

		for (struct dirent *entry; entries && (entry = readdir(entries));) {
			char *name __free = path_format("%s/%s", folder, entry->d_name);
			struct elf_file *file = has_prefix(entry->d_name, "elf") ?
							elf_file_try(name, build_id) :
							NULL;

			if (file && !(time.tv_sec && time_is_after(file->status.st_mtim, time)) &&
			    (!best || time_is_after(file->status.st_mtim, best->status.st_mtim)) &&
			    (!fingerprint || fingerprint_of(file) == fingerprint)) {
				elf_file_close(best);
				best = take(file);
			}
			elf_file_close(file);
		}
		if (entries)
			closedir(entries);
	}
	return best;
}

struct elf_file *file_search_copy(const struct build_id *build_id, const char *path,
				  struct timespec time)
{
	return find_copy(build_id, 0, path, time);
}

void file_search_check_dirs(const string_vector *debug_dirs)
{
	struct stat status;

	vector_for_each(directory, debug_dirs) {
		if (!stat(*directory, &status) && !S_ISDIR(status.st_mode))
			message_warning(
				"--debug-dir=%s is ignored, as it is not a folder; name its folder, or give a debug file as --debug-binary, with --binary",
				*directory);
		else if (access(*directory, X_OK))
			message_warning("--debug-dir=%s is ignored: %m", *directory);
	}
}

static char *real_directory(const struct elf_file *file)
{
	char *real __free = path_resolved(file->path);

	return path_directory(real);
}

struct elf_file *file_search_executable(const struct build_id *build_id, u64 fingerprint,
					const char *path, const string_vector *debug_dirs)
{
	struct search search = { .build_id = build_id,
				 .suits = has_same_code,
				 .fingerprint = fingerprint };

	if (!build_id->size)
		return NULL;
	try_directories(&search, path_name(path), debug_dirs);
	if (search.found || !fingerprint)
		return search.found;
	return find_copy(build_id, fingerprint, path, (struct timespec){});
}

static void try_pattern(struct search *search, const char *root, const char *pattern)
{
	char *whole __free = path_format("%s/%s", root, pattern);
	glob_t paths = {};

	if (!search->found && memory_watch(!glob(whole, GLOB_BRACE, NULL, &paths)))
		for (size_t i = 0; i < paths.gl_pathc; i++)
			try_path(search, "%s", paths.gl_pathv[i]);
	globfree(&paths);
}

static void try_debug_pattern(struct search *search, const char *pattern,
			      const string_vector *debug_dirs)
{
	vector_for_each(directory, debug_dirs)
		try_pattern(search, *directory, pattern);
	try_pattern(search, SYSTEM_DEBUG_DIR, pattern);
}

/* Debian's packages have no build-ID links for modules. @name may be in brackets. */
static void try_module_tree(struct search *search, const char *name,
			    const string_vector *debug_dirs)
{
	struct buffer pattern __buffer = {};

	if (!search->build_id->size || !name)
		return;
	buffer_add_string(
		&pattern,
		"lib/modules/*/{,*/,*/*/,*/*/*/,*/*/*/*/,*/*/*/*/*/,*/*/*/*/*/*/,*/*/*/*/*/*/*/}");
	for (; *name; name++)
		if (*name != '[' && *name != ']')
			buffer_add(&pattern, isalnum((unsigned char)*name) ? name : "?", 1);
	buffer_add_string(&pattern, ".ko*");
	try_debug_pattern(search, buffer_text(&pattern), debug_dirs);
}

struct elf_file *file_search_module(const struct build_id *build_id, const char *name,
				    const string_vector *debug_dirs)
{
	struct search search = { .build_id = build_id, .suits = has_code };

	if (build_id->size)
		try_directories(&search, name, debug_dirs);
	try_module_tree(&search, name, debug_dirs);
	return search.found;
}

struct elf_file *file_search_kernel(const struct build_id *build_id,
				    const string_vector *debug_dirs)
{
	struct search search = { .build_id = build_id, .suits = has_code };

	if (!build_id->size)
		return NULL;
	try_path(&search, "vmlinux");
	try_debug_pattern(&search, KERNEL_PLACES, debug_dirs);
	try_directories(&search, "vmlinux", debug_dirs);
	try_pattern(&search, "", KERNEL_PLACES);
	return search.found;
}

/* A copy in perf's cache is called "elf", but every module holds its own name. */
static char *module_name(const struct elf_file *module)
{
	struct cursor info = elf_file_contents(module, elf_file_section(module, ".modinfo"));

	while (cursor_left(&info)) {
		const char *field = cursor_string(&info);

		if (!info.failed && has_prefix(field, "name="))
			return memory_strdup(field + strlen("name="));
	}
	return kernel_module_name(module->path);
}

/* In ROOT/usr/lib/debug, the folders are named as they are under ROOT. */
static const char *within_root(const char *debug_dir, const char *directory)
{
	char *real __free = path_resolved(debug_dir);
	size_t length =
		has_suffix(real, SYSTEM_DEBUG_DIR) ? strlen(real) - strlen(SYSTEM_DEBUG_DIR) : 0;

	return length && !strncmp(real, directory, length) && directory[length] == '/' ?
		       directory + length :
		       directory;
}

struct elf_file *file_search_debug(const struct elf_file *executable,
				   const string_vector *debug_dirs)
{
	struct search search = { .build_id = &executable->build_id,
				 .suits = has_dwarf,
				 .executable = executable };
	const char *link = dwelf_elf_gnu_debuglink(executable->elf, &search.checksum);
	char *directory __free = real_directory(executable);

	if (link) {
		try_path(&search, "%s/%s", directory, link);
		try_path(&search, "%s/.debug/%s", directory, link);
		try_path(&search, SYSTEM_DEBUG_DIR "%s/%s", directory, link);
		vector_for_each(root, debug_dirs)
			try_path(&search, "%s%s/%s", *root, within_root(*root, directory), link);
	}
	if (link || executable->build_id.size)
		try_directories(&search, link ?: path_name(executable->path), debug_dirs);
	if (elf_file_is_kernel(executable) && executable->build_id.size)
		try_debug_pattern(&search, KERNEL_PLACES, debug_dirs);
	if (elf_file_is_module(executable)) {
		char *name __free = module_name(executable);

		try_module_tree(&search, name, debug_dirs);
	}
	return search.found;
}

struct elf_file *file_search_supplement(const struct elf_file *debug_file, const char *name,
					const struct build_id *build_id,
					const string_vector *debug_dirs)
{
	struct search search = { .build_id = build_id };
	char *directory __free = real_directory(debug_file);

	if (name[0] == '/')
		try_path(&search, "%s", name);
	try_path(&search, "%s/%s", directory, name);
	try_path(&search, "%s/%s", directory, path_name(name));
	/* A debug package that was unpacked rather than installed. */
	if (has_prefix(name, SYSTEM_DEBUG_DIR "/"))
		vector_for_each(root, debug_dirs)
			try_path(&search, "%s%s", *root, name + strlen(SYSTEM_DEBUG_DIR));
	try_directories(&search, path_name(name), debug_dirs);
	return search.found;
}
