// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/perfdata/recording_parts.h>

#define PART "data."

static void note_ring_buffer(void *owner, const struct recorded_id *id)
{
	u64 *last = owner;

	*last = max(*last, id->ring_buffer);
}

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

/* By another name, it was reached through a link, and the parts are elsewhere. */
static bool has_parts_beside(int fd, const char *path)
{
	return !strcmp(path_name(path), "data") && recording_has_feature(fd, FEATURE_DIR_FORMAT);
}

struct error *recording_check_parts(int fd, const char *path)
{
	if (!has_parts_beside(fd, path))
		return NULL;

	char *folder __free = path_directory(path);
	struct error *err;
	u64 recorded = 0, present = 0;

	recording_for_each_id(fd, note_ring_buffer, &recorded);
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

struct losses recording_read_losses(int fd, const char *path)
{
	struct stream_framing framing = {};
	bool has_parts = has_parts_beside(fd, path);

	recording_feed(fd, &framing);
	framing.foreign |= !has_parts && recording_has_feature(fd, FEATURE_DIR_FORMAT);
	for (u64 number = 0; has_parts; number++) {
		char *name __free = path_format("%s.%" PRIu64, path, number);
		int part __close = recording_open(name);

		has_parts = part >= 0;
		if (has_parts && !stream_framing_feed_file(&framing, part, 0, INT64_MAX))
			framing.foreign = true;
	}
	return stream_framing_losses(&framing);
}
