// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/perfdata/recording_facts.h>
#include <profgen/perfdata/recording_parts.h>
#include <profgen/perfdata/stream_framing.h>

#define PART "data."

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

/* Finds the highest number that is there. */
static struct error *list_parts(const char *folder, u64 *last)
{
	DIR *entries = memory_watch(opendir(folder));

	if (!entries)
		return error_failure("cannot read %s: %m", folder);
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (!has_prefix(entry->d_name, PART))
			continue;

		const char *number = entry->d_name + strlen(PART);

		if (is_number(number))
			*last = max(*last, (u64)strtoull(number, NULL, 10));
		else
			message_warning(
				"perf reads %s/%s as a part of the recording; move it out of the folder",
				folder, entry->d_name);
	}
	closedir(entries);
	return NULL;
}

/* A header that is not named "data" was reached through a link, so its parts are elsewhere. */
static bool has_parts_beside(const struct recording *recording, const char *path)
{
	return !strcmp(path_name(path), "data") &&
	       recording_has_feature(recording, FEATURE_DIR_FORMAT);
}

struct error *recording_check_parts(const struct recording *recording, const char *path)
{
	if (!has_parts_beside(recording, path))
		return NULL;

	char *folder __free = path_directory(path);
	recorded_id_vector ids __vector = {};
	struct error *err;
	u64 recorded = 0, present = 0;

	recording_read_ids(recording, &ids);
	vector_for_each(id, &ids)
		recorded = max(recorded, id->ring_buffer);
	if ((err = list_parts(folder, &present)))
		return err;
	/* Where perf did not list its ring buffers, only a gap can be seen. */
	for (u64 number = 0; number <= (recorded ?: present); number++) {
		char *part __free = path_format("%s/" PART "%" PRIu64, folder, number);

		if (access(part, F_OK))
			return error_failure(
				"%s is missing, so this is not the whole recording; copy or record it again, with even its empty parts",
				part);
	}
	return NULL;
}

struct losses recording_read_losses(const struct recording *recording, const char *path)
{
	const struct file_header *header = &recording->header;
	struct stream_framing framing = { .started = true, .foreign = !header->magic };
	bool has_parts = has_parts_beside(recording, path);

	if (!stream_framing_feed_file(&framing, recording->fd, header->data.offset,
				      header->data.size))
		framing.foreign = true;
	framing.foreign |= !has_parts && recording_has_feature(recording, FEATURE_DIR_FORMAT);
	for (u64 number = 0; has_parts; number++) {
		char *name __free = path_format("%s.%" PRIu64, path, number);
		int part __close = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		has_parts = part >= 0;
		if (has_parts && !stream_framing_feed_file(&framing, part, 0, INT64_MAX))
			framing.foreign = true;
	}
	return stream_framing_losses(&framing);
}
