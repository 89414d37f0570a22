// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/perfdata/recording.h>
#include <profgen/symbols/object_match.h>

#include "build_check.h"

#define ADVICE "Link with --build-id and record with --buildid-mmap"

struct check {
	struct mapped_files *mapped;
	bool has_build_ids, has_file;
	struct timespec began, ended; /* of a recording that is a file */
};

static void check_deleted(const struct object *object, const struct elf_file *file)
{
	if (object_path_leads_to(object, file))
		message_doubt(
			"%s has taken the place of the file that ran, which has no recorded build ID; "
			"unless they are one build, the profile is wrong, so " DELETED_ADVICE,
			file->path);
	else
		message_note("%s is taken for %s, though no recorded build ID confirms that",
			     file->path, object_path(object));
}

static struct timespec birth_or(const struct statx *times, struct timespec otherwise)
{
	if (!(times->stx_mask & STATX_BTIME))
		return otherwise;
	return (struct timespec){ times->stx_btime.tv_sec, times->stx_btime.tv_nsec };
}

/*
 * perf record lists the build IDs of the files that it finds when it ends. It may then link them
 * into its cache, so a later ctime does not show that a file came later.
 */
static bool changed_while_recording(const struct check *check, const char *path,
				    const struct stat *status)
{
	struct statx times = {};

	return time_is_after(status->st_ctim, check->began) &&
	       !time_is_after(status->st_mtim, check->ended) &&
	       !statx(AT_FDCWD, path, 0, STATX_BTIME, &times) &&
	       !time_is_after(birth_or(&times, status->st_ctim), check->ended);
}

/* @file is what stands for @object. */
static void check_object(const struct check *check, const struct object *object,
			 const struct elf_file *file)
{
	bool identified = check->has_build_ids && file->build_id.size, changed = false;

	/* perf inject --jit writes these afterwards. */
	if (object->injected)
		return;
	vector_for_each(path, &object->paths) {
		const struct mapped_file *mapped = mapped_files_find(check->mapped, *path);
		struct stat status;

		if (mapped && mapped->several) {
			message_doubt(
				"several files ran as %s, and the recording does not tell them apart; if they are different builds, "
				"the profile is wrong for all but the last. Choose that one with --pid or --time, or record with --buildid-mmap",
				*path);
			return;
		}
		if (mapped && !stat(*path, &status) && mapped_file_changed(mapped, &status))
			changed |= identified ? changed_while_recording(check, *path, &status) :
						same_file(&status, &file->status);
	}
	if (!identified && check->has_file && time_is_after(file->status.st_mtim, check->ended))
		message_doubt(
			"%s is newer than the recording, which has no build ID for it; if it was rebuilt, the profile is wrong. " ADVICE,
			file->path);
	else if (changed)
		message_doubt(
			"%s was replaced after it began to run, and the recording has no build ID from before; "
			"if it was rebuilt, the profile is wrong. " ADVICE,
			object_path(object));
}

static struct check check_for(const struct counts *counts, struct mapped_files *mapped,
			      int recording)
{
	struct check check = { mapped, .has_build_ids =
					       recording_has_feature(recording, FEATURE_BUILD_ID) };
	struct statx times = {};

	vector_for_each(event, &counts->events)
		check.has_build_ids |= !!((*event)->traits & EVENT_MAPPINGS_HAVE_BUILD_IDS);
	check.has_file = recording >= 0 &&
			 !statx(recording, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &times);
	check.ended = (struct timespec){ times.stx_mtime.tv_sec, times.stx_mtime.tv_nsec };
	check.began = birth_or(&times, check.ended);
	return check;
}

void build_check(const job_vector *jobs, const struct counts *counts, struct catalog *catalog,
		 struct mapped_files *mapped, int recording)
{
	const struct check check = check_for(counts, mapped, recording);
	const struct binary **used __free =
		memory_calloc(counts->objects.count, sizeof(struct binary *));
	bool saved = false;

	if (!used)
		return;
	vector_for_each(job, jobs) {
		saved |= (*job)->format->model->saves_counts && !(*job)->request->from_counts;
		vector_for_each(number, &(*job)->profiled.objects)
			used[*number] = (*job)->profiled.binary;
	}
	table_for_each(object, &counts->objects) {
		u32 number = object - counts->objects.items;
		const struct binary *binary = used[number] ?: catalog_found(catalog, number);

		if (binary && object_is_deleted(object)) {
			check_deleted(object, binary->image.executable);
		} else if (binary) {
			check_object(&check, object, binary->image.executable);
		} else if (saved && object->kind == OBJECT_FILE) {
			/* Saved counts take their build IDs and fingerprints from these files. */
			struct elf_file *file =
				elf_file_try(object_path(object), &object->key.build_id);

			if (file)
				check_object(&check, object, file);
			elf_file_close(file);
		}
	}
}
