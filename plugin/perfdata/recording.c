// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>

#include <profgen/base/path.h>
#include <profgen/perfdata/recording.h>
#include <profgen/perfdata/stream_framing.h>

enum recording_form recording_form_of(const void *start)
{
	u64 words[2];

	memcpy(words, start, sizeof(words));
	if (words[0] == __builtin_bswap64(RECORDING_MAGIC))
		words[1] = __builtin_bswap64(words[1]);
	else if (words[0] != RECORDING_MAGIC)
		return FORM_NONE;
	return words[1] == STREAM_HEADER_SIZE ? FORM_STREAM : FORM_FILE;
}

char *recording_header_path(const char *input)
{
	struct stat status;

	return path_format(!stat(input, &status) && S_ISDIR(status.st_mode) ? "%s/data" : "%s",
			   input);
}

struct recording recording_at(int fd)
{
	struct recording recording = { .fd = fd };
	struct file_header header = {};

	if (fd >= 0 && pread(fd, &header, sizeof(header), 0) < 0)
		recording.failure = errno;
	recording.form = recording_form_of(&header);
	if (header.magic != RECORDING_MAGIC)
		return recording;
	if (recording.form == FORM_STREAM)
		header = (struct file_header){ header.magic, header.size,
					       .data = { header.size, INT64_MAX } };
	recording.header = header;
	return recording;
}

struct recording recording_open(const char *path)
{
	return recording_at(path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1);
}

void recording_close(struct recording *recording)
{
	close_indirect(&recording->fd);
}

bool recording_has_feature(const struct recording *recording, enum recording_feature feature)
{
	return recording->header.features[0] >> feature & 1;
}

static struct error *check_saved_stream(int fd, const char *name)
{
	struct stream_framing framing = {};

	return stream_framing_feed_file(&framing, fd, 0, INT64_MAX) ?
		       stream_framing_check(&framing, name) :
		       error_failure("cannot read %s: %m", name);
}

static bool section_fits(const struct file_section *section, u64 file_size)
{
	return saturating_add(section->offset, section->size) <= file_size;
}

struct error *recording_check(const struct recording *recording, const char *name)
{
	const struct file_header *header = &recording->header;
	int fd = recording->fd;
	struct stat status;

	if (recording->failure || fstat(fd, &status))
		return error_failure("cannot read %s: %s", name,
				     strerror(recording->failure ?: errno));
	/* The files of /proc have content, but no size. */
	if (pread(fd, &(char){ 0 }, 1, 0) == 0)
		return error_failure("%s is empty; did the recorder fail?", name);
	if (!recording->form)
		return error_failure(
			"%s is not a recording that we know: it is corrupt, too new, or not written by perf record",
			name);
	if (!header->magic)
		return NULL; /* the other byte order is left to perf */
	if (recording->form == FORM_STREAM)
		return check_saved_stream(fd, name);
	if (status.st_size < (off_t)sizeof(*header) || !section_fits(&header->data, status.st_size))
		return error_cut_short(name);
	if (!header->data.size && !recording_has_feature(recording, FEATURE_DIR_FORMAT))
		return error_failure(
			"%s is unfinished: its recorder is still running, or was killed; record again",
			name);

	/* The features come last, and hold the names of events and the build IDs. */
	u64 at = header->data.offset + header->data.size;

	array_for_each(word, header->features) {
		for (int i = __builtin_popcountll(*word); i > 0;
		     i--, at += sizeof(struct file_section)) {
			struct file_section feature;

			if (pread(fd, &feature, sizeof(feature), (off_t)at) != sizeof(feature) ||
			    !section_fits(&feature, status.st_size))
				return error_cut_short(name);
		}
	}
	return NULL;
}

/* Stops at the end of the file, so that a corrupt size cannot claim more memory than that. */
struct cursor recording_read_section(const struct recording *recording, struct file_section section,
				     struct buffer *out)
{
	char block[16 << 10];

	for (ssize_t size;
	     section.size && (size = pread(recording->fd, block, min(section.size, sizeof(block)),
					   (off_t)section.offset)) > 0;) {
		buffer_add(out, block, size);
		section.offset += size;
		section.size -= size;
	}
	return cursor_over(out->bytes.items, out->bytes.count);
}

struct cursor recording_read_feature(const struct recording *recording,
				     enum recording_feature feature, struct buffer *out)
{
	const struct file_header *header = &recording->header;
	size_t before = __builtin_popcountll(header->features[0] & ((1ULL << feature) - 1));
	struct file_section section;
	u64 at = header->data.offset + header->data.size + before * sizeof(section);

	if (!recording_has_feature(recording, feature) ||
	    pread(recording->fd, &section, sizeof(section), (off_t)at) != sizeof(section))
		section = (struct file_section){};
	return recording_read_section(recording, section, out);
}

bool record_walk_next(struct record_walk *walk)
{
	const struct file_section *data = &walk->recording->header.data;
	struct record_head head = {};

	walk->at = walk->next;
	if (walk->at - data->offset >= data->size ||
	    pread(walk->recording->fd, &head, sizeof(head), (off_t)walk->at) <
		    (ssize_t)sizeof(head.header))
		return false;
	walk->head = head;
	walk->next = saturating_add(walk->at, perf_record_size(&walk->head.header));
	return head.header.size >= sizeof(head.header) &&
	       !perf_record_may_hold_samples(&head.header);
}

struct cursor record_walk_body(struct record_walk *walk)
{
	const struct perf_event_header *header = &walk->head.header;
	ssize_t size = pread(walk->recording->fd, walk->body, header->size - sizeof(*header),
			     (off_t)(walk->at + sizeof(*header)));

	return cursor_over(walk->body, max(size, 0));
}
