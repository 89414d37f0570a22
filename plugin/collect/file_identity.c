// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/utsname.h>

#include <profgen/base/path.h>
#include <profgen/binary/file_search.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/collect/file_identity.h>
#include <profgen/perfdata/recording_facts.h>
#include <profgen/symbols/object_match.h>

static bool is_newer(const struct file_evidence *evidence, const struct elf_file *file)
{
	return evidence->recorded_by->tv_sec &&
	       time_is_after(file->status.st_mtim, *evidence->recorded_by);
}

bool file_span_read(int fd, struct file_span *span)
{
	struct statx times;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &times))
		return false;
	span->began = span->ended =
		(struct timespec){ times.stx_mtime.tv_sec, times.stx_mtime.tv_nsec };
	if (times.stx_mask & STATX_BTIME)
		span->began = (struct timespec){ times.stx_btime.tv_sec, times.stx_btime.tv_nsec };
	return true;
}

/*
 * perf record lists the build IDs of the files that it finds when it ends. It may then link them
 * into its cache, so a later ctime does not show that a file came later.
 */
static bool came_while_recording(const struct file_evidence *evidence, const struct elf_file *file)
{
	struct file_span recording, life;

	return file_span_read(evidence->recording->fd, &recording) &&
	       file_span_read(file->fd, &life) &&
	       time_is_after(file->status.st_ctim, recording.began) &&
	       !time_is_after(life.began, recording.ended) &&
	       !time_is_after(life.ended, recording.ended);
}

/* The mark for a path at which @file is not what was @mapped, or NULL. */
static const char *find_mark(const struct file_evidence *evidence, const struct mapped_file *mapped,
			     const struct elf_file *file, const struct build_id *id)
{
	struct buffer bytes __buffer = {};
	struct utsname here;
	bool listed = id->size && recording_has_feature(evidence->recording, FEATURE_BUILD_ID);
	const char *host = recording_read_text(evidence->recording, FEATURE_HOSTNAME, &bytes);

	/* A recording that names no host was converted or made up, and so were its inodes. */
	if (!*host || mapped->several || (id->size && !build_id_equal(id, &file->build_id)))
		return NULL;
	/* The IDs that a recording lists are all that another machine has to go by. */
	if (listed && (uname(&here) || strcmp(here.nodename, host)))
		return NULL;
	/*
	 * Where perf cannot enter a container, it lists the build ID of the host's file without a
	 * word. But a container often has the host's libraries.
	 */
	if (mapped_file_is_elsewhere(mapped, &file->status))
		return listed && !elf_file_is_program(file) ? NULL : ELSEWHERE_SUFFIX;
	return !listed || came_while_recording(evidence, file) ? REPLACED_SUFFIX : NULL;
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
	const char *mark = file && mapped && !intact && !object_path_is_injected(path) ?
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
