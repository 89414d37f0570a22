// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/sendfile.h>

#include <profgen/base/message.h>
#include <profgen/base/output.h>
#include <profgen/base/path.h>
#include <profgen/binary/file_search.h>

#include "sampled_binaries.h"

#define PAGE_BITS 12
#define USER_ADDRESS_BITS 48
#define MOST_ROWS (1 << 18)

static void add_mapping(struct sampled_binaries *sampled, const struct perf_event_header *record)
{
	struct cursor in = cursor_over(record, record->size);
	const struct mapping_record *mapping = (const void *)cursor_bytes(&in, sizeof(*mapping));
	const char *path = cursor_string(&in);

	if (in.failed || !(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) || *path != '/' ||
	    mapping->start >> USER_ADDRESS_BITS)
		return;

	struct mapped_binary wanted = {
		.key.path = string_pool_add(&sampled->paths, path),
		.build_id = build_id_from(mapping->build_id, mapping->build_id_size),
		.pid = mapping->pid,
	};

	memcpy(wanted.key.build_id, &wanted.build_id, sizeof(wanted.build_id));

	struct mapped_binary *binary = table_get(&sampled->binaries, &wanted.key);

	if (!binary->pid) {
		char *inside __free = path_format("/proc/%u/root%s", wanted.pid, path);

		*binary = wanted;
		binary->fd = open(inside, O_PATH | O_CLOEXEC);
		if (binary->fd < 0)
			binary->fd = open(path, O_PATH | O_CLOEXEC);
	}

	struct mapped_pages pages = { { mapping->start >> PAGE_BITS,
					(mapping->start + mapping->size - 1) >> PAGE_BITS,
					binary - sampled->binaries.items } };

	if (!sampled->all)
		table_get(&sampled->mappings, &pages.key);
}

/*
 * Any word may be an address in code: the IP, a caller, a branch, or a return address in a copy of
 * the stack. To take a word for one wrongly costs at most a needless copy.
 */
static void add_sample(struct sampled_binaries *sampled, const struct perf_event_header *sample,
		       size_t time_index)
{
	for (size_t i = 0; i < sample->size / sizeof(u64); i++) {
		u64 word = perf_record_word(sample, i);
		struct sampled_page page = { { word >> PAGE_BITS } };

		if (i != time_index && page.key.number && !(word >> USER_ADDRESS_BITS))
			table_get(&sampled->pages, &page.key);
	}
}

void sampled_binaries_add(struct sampled_binaries *sampled, const struct perf_event_header *record,
			  size_t time_index)
{
	if (record->type == PERF_RECORD_MMAP2)
		add_mapping(sampled, record);
	else if (record->type == PERF_RECORD_SAMPLE && !sampled->all)
		add_sample(sampled, record, time_index);
	/* Only perf can find the samples in a hardware trace. */
	sampled->all |= record->type == RECORD_AUXTRACE ||
			max(sampled->pages.count, sampled->mappings.count) > MOST_ROWS;
}

static bool make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';

		bool is_there = !mkdir(path, 0700) || errno == EEXIST;

		*slash = '/';
		if (!is_there)
			return false;
	}
	return true;
}

static bool is_copy_of(const struct elf_file *file, const struct stat *status)
{
	return status->st_size == file->status.st_size &&
	       !time_is_after(status->st_mtim, file->status.st_mtim) &&
	       !time_is_after(file->status.st_mtim, status->st_mtim);
}

/*
 * perf makes a hard link, whose contents change when cp or mold overwrites the file. All that BOLT
 * makes of one program has one build ID, so the copies keep their times and stand side by side.
 */
static struct error *copy(const struct elf_file *file, const char *first_choice)
{
	struct output output __cleanup(output_deinit) = {};
	char *path __free = memory_strdup(first_choice);
	struct stat status;
	struct error *err;

	for (unsigned int number = 1; !stat(path, &status); number++) {
		if (same_file(&status, &file->status) && !unlink(path))
			break;
		if (is_copy_of(file, &status))
			return NULL;
		free(path);
		path = path_format("%s.%u", first_choice, number);
	}
	if (!make_folders(path))
		return error_failure("cannot make the folder of %s: %m", path);
	if ((err = output_init(&output, path)) || (err = output_open(&output, -1)))
		return err;
	for (off_t at = 0; at < file->status.st_size;)
		if (sendfile(output.buffer.sink, file->fd, &at, file->status.st_size - at) <= 0)
			return error_failure("cannot write %s: %m", path);
	futimens(output.buffer.sink,
		 (struct timespec[]){ file->status.st_atim, file->status.st_mtim });
	return output_publish(&output) ? NULL : output_error(&output);
}

/* The cache has CACHE/PATH/ID/elf and debug, and a link to that folder by the ID alone. */
static struct error *add_to_cache(const char *cache, const char *path, const struct elf_file *file,
				  const struct elf_file *debug_file)
{
	struct build_id_text id = build_id_text(&file->build_id);
	char *elf __free = path_format("%s%s/%s/elf", cache, path, id.hex);
	char *debug __free = path_format("%s%s/%s/debug", cache, path, id.hex);
	char *folder __free = path_format("../..%s/%s", path, id.hex);
	char *link __free = path_format("%s/.build-id/%.2s/%s", cache, id.hex, id.hex + 2);
	struct error *err = copy(file, elf) ?: debug_file ? copy(debug_file, debug) : NULL;

	if (err)
		return err;
	unlink(link);
	if (!make_folders(link) || (symlink(folder, link) && errno != EEXIST))
		return error_failure("cannot write %s: %m", link);
	return NULL;
}

/* The process may be in a container, or run a file that has been replaced. */
static struct elf_file *open_mapped(const struct mapped_binary *binary, bool for_later)
{
	struct elf_file *at_path = elf_file_try(binary->key.path, &binary->build_id);

	if (at_path) {
		if (!for_later)
			elf_file_close(take(at_path));
		return at_path;
	}

	char *held __free = path_format("/proc/self/fd/%d", binary->fd);
	char *program __free = path_format("/proc/%u/exe", binary->pid);

	return elf_file_try(held, &binary->build_id) ?: elf_file_try(program, &binary->build_id);
}

static struct error *keep(const struct mapped_binary *binary, const char *cache,
			  const string_vector *debug_dirs, bool for_later)
{
	struct elf_file *file = open_mapped(binary, for_later);
	struct elf_file *debug_file = file && !elf_file_debug_section(file, "info") ?
					      file_search_debug(file, debug_dirs) :
					      NULL;

	/* One that is filed by build ID is not overwritten by a later build. */
	if (debug_file && strstr(debug_file->path, "/.build-id/"))
		elf_file_close(take(debug_file));

	struct error *err = file ? add_to_cache(cache, binary->key.path, file, debug_file) : NULL;

	elf_file_close(debug_file);
	elf_file_close(file);
	return err;
}

void sampled_binaries_keep(struct sampled_binaries *sampled, const string_vector *debug_dirs,
			   bool for_later)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	char *cache __free = chosen && *chosen ? memory_strdup(chosen) :
			     home	       ? path_format("%s/.debug", home) :
						 NULL;
	struct error *err = NULL;

	if (!cache || !strcmp(cache, "/dev/null"))
		return;
	vector_sort(&sampled->pages, u64_order);
	table_for_each(mapping, &sampled->mappings) {
		const struct sampled_page *page = vector_find_last(
			&sampled->pages, known, known->key.number <= mapping->key.last);

		sampled->binaries.items[mapping->key.binary].sampled |=
			page && page->key.number >= mapping->key.first;
	}
	table_for_each(binary, &sampled->binaries)
		if (!err && (binary->sampled || sampled->all))
			err = keep(binary, cache, debug_dirs, for_later);
	if (err)
		message_warning(
			"the recorded binaries cannot be kept in %s, so keep them yourself for as long as the recording, "
			"or set $PERF_BUILDID_DIR to another folder",
			cache);
	error_destroy(err);
}

void sampled_binaries_deinit(struct sampled_binaries *sampled)
{
	table_for_each(binary, &sampled->binaries)
		if (binary->pid)
			close_indirect(&binary->fd);
	table_deinit(&sampled->binaries);
	table_deinit(&sampled->mappings);
	table_deinit(&sampled->pages);
	string_pool_deinit(&sampled->paths);
}
