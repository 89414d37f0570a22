// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/collect/file_identity.h>
#include <profgen/symbols/object_match.h>

#include "build_check.h"

#define ADVICE "Link with -Wl,--build-id, and use perf profgen record or perf record --buildid-mmap"

struct check {
	struct mapped_files *mapped;
	bool has_build_ids, has_file;
	struct file_span span; /* of a recording that is a file */
};

static void check_displaced(const struct object *object, const struct elf_file *file)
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

/* Outputs of BOLT have a build ID that tells little. */
static void check_bolt_output(const struct check *check, const struct object *object,
			      const struct elf_file *file)
{
	if (object_is_unconfirmed(object, file))
		message_doubt(
			"%s may not be what ran as %s, as BOLT gives one build ID to all its outputs; if it is another, the profile is wrong. "
			"To have that checked, save counts where you record, with -o NAME.counts",
			file->path, object_path(object));
	else if (check->has_file && object_path_leads_to(object, file) &&
		 time_is_after(file->status.st_mtim, check->span.began))
		message_doubt(
			"%s was written after the recording began, and BOLT gives one build ID to all its outputs; "
			"if another ran, the profile is wrong, so record again",
			file->path);
}

/* @file is what stands for @object. */
static void check_object(const struct check *check, const struct object *object,
			 const struct elf_file *file)
{
	bool identified = check->has_build_ids && file->build_id.size;

	/* perf inject --jit writes these afterwards. */
	if (object->injected)
		return;
	if (object->key.build_id.size && is_bolt_output(file))
		check_bolt_output(check, object, file);
	vector_for_each(path, &object->paths) {
		const struct mapped_file *mapped = mapped_files_find(check->mapped, 0, *path);

		if (mapped && mapped->several && mapped->other_sampled) {
			message_doubt(
				"several files ran as %s, and the recording does not tell them apart; if they are different builds, "
				"the profile is wrong for all but the last. " ADVICE,
				*path);
			return;
		}
	}
	if (!identified && check->has_file &&
	    time_is_after(file->status.st_mtim, check->span.ended))
		message_doubt(
			"%s is newer than the recording, which has no build ID for it; if it was rebuilt, the profile is wrong. " ADVICE,
			file->path);
}

static struct check check_for(const struct counts *counts, struct mapped_files *mapped,
			      const struct recording *recording)
{
	struct check check = { .mapped = mapped };

	vector_for_each(event, &counts->events)
		check.has_build_ids |= !!((*event)->traits & EVENT_MAPPINGS_HAVE_BUILD_IDS);
	if (recording) {
		check.has_build_ids |= recording_has_feature(recording, FEATURE_BUILD_ID);
		check.has_file = file_span_read(recording->fd, &check.span);
	}
	return check;
}

void build_check(const job_vector *jobs, const struct counts *counts, struct catalog *catalog,
		 struct mapped_files *mapped, const struct recording *recording)
{
	const struct check check = check_for(counts, mapped, recording);
	const struct binary **used __free =
		memory_calloc(counts->objects.count, sizeof(struct binary *));
	bool saved = false;

	vector_for_each(job, jobs) {
		saved |= (*job)->format->model->saves_counts && !(*job)->request->from_counts;
		vector_for_each(number, &(*job)->profiled.objects)
			used[*number] = (*job)->profiled.binary;
	}
	table_for_each(object, &counts->objects) {
		u32 number = object - counts->objects.items;
		const struct binary *binary = used[number] ?: catalog_found(catalog, number);

		if (saved && !binary && !object->key.build_id.size)
			binary = catalog_named(catalog, counts, object);
		if (binary && object_is_displaced(object)) {
			check_displaced(object, binary->image.executable);
		} else if (binary) {
			check_object(&check, object, binary->image.executable);
		} else if (catalog_searched(catalog, number) && object_is_marked_by_us(object)) {
			message_doubt("%s has no names: %s", object_path(object),
				      object_displacement(object));
		} else if (saved && object->kind == OBJECT_FILE) {
			/* Saved counts take their build IDs and fingerprints from these files. */
			struct elf_file *file = object_open_at(object, object_path(object));

			if (file)
				check_object(&check, object, file);
			elf_file_close(file);
		}
	}
}
