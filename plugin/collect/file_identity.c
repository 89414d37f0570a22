// SPDX-License-Identifier: GPL-2.0-only
#include <sys/utsname.h>

#include <profgen/base/path.h>
#include <profgen/binary/file_search.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/collect/file_identity.h>
#include <profgen/perfdata/recording.h>
#include <profgen/symbols/object_match.h>

static bool is_newer(const struct file_evidence *evidence, const struct elf_file *file)
{
	return evidence->recorded_by->tv_sec &&
	       time_is_after(file->status.st_mtim, *evidence->recorded_by);
}

/*
 * Where perf cannot enter a container, it takes the build ID of the host's file without a word. But
 * the IDs that a recording lists are all that another machine has to go by, and a container often
 * has the host's libraries.
 */
static bool has_own_id(const struct file_evidence *evidence, const char *host,
		       const struct elf_file *file, const struct build_id *id)
{
	struct utsname here;

	if (!id->size || !build_id_equal(id, &file->build_id))
		return id->size;
	return recording_has_feature(*evidence->header_fd, FEATURE_BUILD_ID) &&
	       (uname(&here) || strcmp(here.nodename, host) || !elf_file_is_program(file));
}

/* The mark for a path at which @file is not what was @mapped, or NULL. */
static const char *find_mark(const struct file_evidence *evidence, const struct mapped_file *mapped,
			     const struct elf_file *file, const struct build_id *id)
{
	struct buffer host __buffer = {};

	recording_read_text(*evidence->header_fd, FEATURE_HOSTNAME, &host);
	/* A recording that names no host was converted or made up, and so were its inodes. */
	if (!*buffer_text(&host) || mapped->several ||
	    has_own_id(evidence, buffer_text(&host), file, id))
		return NULL;
	if (mapped_file_is_elsewhere(mapped, &file->status))
		return ELSEWHERE_SUFFIX;
	/* A file with a build ID is often one build installed again. That draws a warning later. */
	return file->build_id.size ? NULL : REPLACED_SUFFIX;
}

/* 0 unless it is an output of BOLT, and is still there or in the cache. @file may be NULL. */
static u64 bolt_fingerprint(const struct file_evidence *evidence, const char *path,
			    const struct build_id *id, const struct elf_file *file)
{
	if (file && build_id_equal(id, &file->build_id))
		return is_bolt_output(file) ? fingerprint_of(file) : 0;

	struct elf_file *copy = file_search_copy(id, path, *evidence->recorded_by);
	u64 fingerprint = copy && is_bolt_output(copy) ? fingerprint_of(copy) : 0;

	elf_file_close(copy);
	return fingerprint;
}

static const char *identify(const struct file_evidence *evidence, u32 process, const char *path,
			    bool vouched, const struct elf_file *file, struct object_key *key)
{
	struct mapped_file *all = mapped_files_find(evidence->mapped, 0, path);
	const struct mapped_file *mapped =
		mapped_files_find(evidence->mapped, process, path) ?: all;
	bool stale = file && !vouched && is_newer(evidence, file);
	bool intact = file && mapped && !stale && mapped_file_is_intact(mapped, &file->status);
	const char *mark = file && mapped && !intact ?
				   find_mark(evidence, mapped, file, &key->build_id) :
				   NULL;

	if (mark) {
		*key = (struct object_key){};
		return mark;
	}
	if (all)
		all->other_sampled |= !intact;
	/* perf does the same for an unrecorded ID, but only when it loads symbols. */
	if (file && !key->build_id.size)
		key->build_id = file->build_id;
	if (key->build_id.size)
		key->fingerprint =
			bolt_fingerprint(evidence, path, &key->build_id, stale ? NULL : file);
	else if (intact)
		key->fingerprint = fingerprint_of(file);
	return "";
}

const char *file_identify(const struct file_evidence *evidence, u32 process, const char *path,
			  bool vouched, struct object_key *key)
{
	struct elf_file *file = elf_file_try(path, &(struct build_id){});
	const char *mark = identify(evidence, process, path, vouched, file, key);

	elf_file_close(file);
	return mark;
}
