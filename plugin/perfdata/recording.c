// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <profgen/base/cursor.h>
#include <profgen/base/path.h>
#include <profgen/perfdata/recording.h>

/* The layouts are those of perf's Documentation/perf.data-file-format.txt. */
#define MAGIC 0x32454c4946524550ULL /* "PERFILE2" */
#define STREAM_HEADER_SIZE 16
#define RECORD_TRACING_DATA 66
#define RECORD_ID_INDEX 69
#define RECORD_AUXTRACE_INFO 70
#define RECORD_AUXTRACE 71
#define RECORD_FEATURE 80
#define RECORD_COMPRESSED 81
#define RECORD_COMPRESSED2 83
#define BUILD_ID_NAME_OFFSET 36
#define MISC_BUILD_ID_SIZE (1 << 15)
#define MISC_LOST_SAMPLES_BPF (1 << 15)
/* The words that sample_id_all can add to a record. */
#define MAX_ID_WORDS 6

struct file_section {
	u64 offset, size;
};

struct file_header {
	u64 magic, size, attr_size;
	struct file_section attrs, data, event_types;
	u64 features[4];
};

char *recording_header_path(const char *input)
{
	struct stat status;

	return path_format(!stat(input, &status) && S_ISDIR(status.st_mode) ? "%s/data" : "%s",
			   input);
}

int recording_open(const char *path)
{
	return path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

enum recording_form recording_form_of(const void *start)
{
	u64 words[2];

	memcpy(words, start, sizeof(words));
	if (words[0] == __builtin_bswap64(MAGIC))
		words[1] = __builtin_bswap64(words[1]);
	else if (words[0] != MAGIC)
		return FORM_NONE;
	return words[1] == STREAM_HEADER_SIZE ? FORM_STREAM : FORM_FILE;
}

bool recording_has_magic(int fd)
{
	u8 start[RECORDING_FORM_SIZE] = {};

	return pread(fd, start, sizeof(start), 0) > 0 && recording_form_of(start);
}

bool recording_has_feature(int fd, enum recording_feature feature)
{
	struct file_header header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       header.size != STREAM_HEADER_SIZE && header.features[0] >> feature & 1;
}

static struct error *cut_short(const char *name)
{
	return error_failure(
		"%s is cut short, so it is not the whole recording; copy or record it again", name);
}

static size_t head_size(const struct stream_framing *framing,
			const struct perf_event_header *header)
{
	bool has_payload = framing->have >= sizeof(*header) &&
			   (header->type == RECORD_TRACING_DATA || header->type == RECORD_AUXTRACE);

	if (!framing->started || (has_payload && header->size >= sizeof(framing->head)))
		return sizeof(framing->head);
	return has_payload ? sizeof(*header) + sizeof(u32) : sizeof(*header);
}

static bool ends_preamble(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_SAMPLE || header->type == RECORD_COMPRESSED ||
	       header->type == RECORD_COMPRESSED2;
}

static void read_head(struct stream_framing *framing)
{
	union {
		struct perf_event_header header;
		u64 words[2];
		u32 halves[4];
	} head;

	memcpy(&head, framing->head, sizeof(head));
	if (framing->have < head_size(framing, &head.header))
		return;
	if (!framing->started) {
		framing->foreign = head.words[0] != MAGIC || head.words[1] != STREAM_HEADER_SIZE;
		framing->started = true;
	} else if (head.header.size < framing->have) {
		framing->foreign = true;
	} else {
		framing->sampled |= ends_preamble(&head.header);
		/* Two kinds of record are followed by data that their size leaves out. */
		framing->skip = head.header.size - framing->have;
		if (head.header.type == RECORD_TRACING_DATA)
			framing->skip += head.halves[2];
		else if (head.header.type == RECORD_AUXTRACE)
			accumulate(&framing->skip, head.words[1]);
	}
	framing->have = 0;
}

void stream_framing_feed(struct stream_framing *framing, const void *bytes, size_t size)
{
	for (size_t at = 0; at < size && !framing->foreign;) {
		u64 skipped = min(framing->skip, size - at);

		framing->skip -= skipped;
		at += skipped;
		if (at < size) {
			framing->head[framing->have++] = ((const u8 *)bytes)[at++];
			read_head(framing);
		}
	}
}

struct error *stream_framing_check(const struct stream_framing *framing, const char *name)
{
	if (!framing->started && !framing->have)
		return error_failure(
			"%s is empty; did the recorder fail? To read a file, name it with -i",
			name);
	return !framing->foreign && (framing->skip || framing->have) ? cut_short(name) : NULL;
}

static struct error *check_saved_stream(int fd, const char *name)
{
	struct stream_framing framing = {};
	char block[64 << 10];
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, block, sizeof(block), at)) > 0; at += size)
		stream_framing_feed(&framing, block, size);
	return size < 0 ? error_failure("cannot read %s: %m", name) :
			  stream_framing_check(&framing, name);
}

static bool section_fits(const struct file_section *section, u64 file_size)
{
	return saturating_add(section->offset, section->size) <= file_size;
}

struct error *recording_check(int fd, const char *name)
{
	struct file_header header = {};
	ssize_t size = pread(fd, &header, sizeof(header), 0);
	struct stat status;

	if (size < 0 || fstat(fd, &status))
		return error_failure("cannot read %s: %m", name);
	if (!size)
		return error_failure("%s is empty; did the recorder fail?", name);
	if (!recording_has_magic(fd))
		return error_failure(
			"%s is not a recording that we know: it is corrupt, too new, or not written by perf record",
			name);
	if (header.magic != MAGIC)
		return NULL; /* the other byte order is left to perf */
	if (header.size == STREAM_HEADER_SIZE)
		return check_saved_stream(fd, name);
	if (size < (ssize_t)sizeof(header) || !section_fits(&header.data, status.st_size))
		return cut_short(name);
	if (!header.data.size && !recording_has_feature(fd, FEATURE_DIR_FORMAT))
		return error_failure(
			"%s is unfinished: its recorder is still running, or was killed; record again",
			name);

	/* The features come last, and hold the names of events and the build IDs. */
	u64 at = header.data.offset + header.data.size;

	array_for_each(word, header.features) {
		for (int i = __builtin_popcountll(*word); i > 0;
		     i--, at += sizeof(struct file_section)) {
			struct file_section feature;

			if (pread(fd, &feature, sizeof(feature), (off_t)at) != sizeof(feature) ||
			    !section_fits(&feature, status.st_size))
				return cut_short(name);
		}
	}
	return NULL;
}

/* Stops at the end of the file, so that a corrupt size cannot claim more memory than that. */
static void read_section(int fd, struct file_section section, struct buffer *out)
{
	char block[16 << 10];

	for (ssize_t size;
	     section.size && (size = pread(fd, block, min(section.size, sizeof(block)),
					   (off_t)section.offset)) > 0;) {
		buffer_add(out, block, size);
		section.offset += size;
		section.size -= size;
	}
}

static void read_feature(int fd, const struct file_header *header, enum recording_feature feature,
			 struct buffer *out)
{
	size_t before = __builtin_popcountll(header->features[0] & ((1ULL << feature) - 1));
	struct file_section section;
	u64 at = header->data.offset + header->data.size + before * sizeof(section);

	if (recording_has_feature(fd, feature) &&
	    pread(fd, &section, sizeof(section), (off_t)at) == sizeof(section))
		read_section(fd, section, out);
}

void recording_read_tracing_data(int fd, struct buffer *out)
{
	struct file_header header = {};
	struct {
		struct perf_event_header header;
		u32 payload_size;
	} record;

	if (pread(fd, &header, sizeof(header), 0) < STREAM_HEADER_SIZE || header.magic != MAGIC)
		return;
	if (header.size != STREAM_HEADER_SIZE) {
		read_feature(fd, &header, FEATURE_TRACING_DATA, out);
		return;
	}
	for (off_t at = STREAM_HEADER_SIZE;
	     pread(fd, &record, sizeof(record), at) == sizeof(record); at += record.header.size) {
		if (record.header.type == RECORD_TRACING_DATA)
			read_section(fd,
				     (struct file_section){ at + record.header.size,
							    record.payload_size },
				     out);
		if (record.header.type == RECORD_TRACING_DATA ||
		    record.header.type == PERF_RECORD_SAMPLE || !record.header.size)
			return;
	}
}

void recording_for_each_early_record(int fd, record_test *wanted, record_visitor *visit,
				     void *owner)
{
	struct file_header file = {};
	struct perf_event_header header;

	if (pread(fd, &file, sizeof(file), 0) < STREAM_HEADER_SIZE || file.magic != MAGIC)
		return;
	if (file.size == STREAM_HEADER_SIZE)
		file.data = (struct file_section){ STREAM_HEADER_SIZE, INT64_MAX };
	for (u64 at = file.data.offset;
	     at - file.data.offset < file.data.size &&
	     pread(fd, &header, sizeof(header), (off_t)at) == sizeof(header) && header.size &&
	     !ends_preamble(&header) && header.type != RECORD_AUXTRACE;
	     at += header.size) {
		struct buffer record __buffer = {};

		if (header.type != RECORD_TRACING_DATA && !wanted(&header))
			continue;
		read_section(fd, (struct file_section){ at, header.size }, &record);

		struct cursor body = cursor_over(record.bytes.items, record.bytes.count);

		cursor_bytes(&body, sizeof(header));
		if (wanted(&header))
			visit(owner, &header, body);
		if (header.type == RECORD_TRACING_DATA)
			at += cursor_integer(&body, sizeof(u32));
	}
}

struct lost_samples {
	struct perf_event_header header;
	u64 lost;
};

/* Finds such a record that ends where @data does, by trying each size that it can have. */
static bool read_last_loss(int fd, struct file_section data, struct lost_samples *record)
{
	u64 largest = min(sizeof(*record) + MAX_ID_WORDS * sizeof(u64), data.size);

	for (u64 size = sizeof(*record); size <= largest; size += sizeof(u64))
		if (pread(fd, record, sizeof(*record), (off_t)(data.offset + data.size - size)) ==
			    sizeof(*record) &&
		    record->header.type == PERF_RECORD_LOST_SAMPLES &&
		    record->header.size == size && !(record->header.misc & ~MISC_LOST_SAMPLES_BPF))
			return true;
	return false;
}

/*
 * Only the last of such a run's files has totals, and they are those of them all. The file's name
 * is no proof, as --timestamp-filename gives the same, and a wrong guess would hide losses.
 */
static bool is_one_of_several(int fd, const struct file_header *header)
{
	static const char option[] = "--switch-output";
	struct buffer command __buffer = {};

	read_feature(fd, header, FEATURE_CMDLINE, &command);
	return command.bytes.count &&
	       memmem(command.bytes.items, command.bytes.count, option, strlen(option));
}

u64 recording_lost_samples(int fd)
{
	struct file_header file = {};
	struct lost_samples record;
	struct stat status;
	u64 lost = 0;

	if (pread(fd, &file, sizeof(file), 0) < STREAM_HEADER_SIZE || file.magic != MAGIC ||
	    fstat(fd, &status) || is_one_of_several(fd, &file))
		return 0;
	if (file.size == STREAM_HEADER_SIZE)
		file.data = (struct file_section){ 0, status.st_size };
	for (; read_last_loss(fd, file.data, &record); file.data.size -= record.header.size)
		if (!(record.header.misc & MISC_LOST_SAMPLES_BPF))
			accumulate(&lost, record.lost);
	return lost;
}

static bool is_feature(const struct perf_event_header *header)
{
	return header->type == RECORD_FEATURE;
}

static void keep_os_release(void *section, const struct perf_event_header *header __unused,
			    struct cursor body)
{
	if (cursor_integer(&body, sizeof(u64)) == FEATURE_OS_RELEASE)
		buffer_add(section, body.at, cursor_left(&body));
}

void recording_read_os_release(int fd, struct buffer *out)
{
	struct buffer section __buffer = {};
	struct file_header header = {};

	if (pread(fd, &header, sizeof(header), 0) < STREAM_HEADER_SIZE || header.magic != MAGIC)
		return;
	if (header.size != STREAM_HEADER_SIZE)
		read_feature(fd, &header, FEATURE_OS_RELEASE, &section);
	else
		recording_for_each_early_record(fd, is_feature, keep_os_release, &section);

	struct cursor in = cursor_over(section.bytes.items, section.bytes.count);

	cursor_bytes(&in, sizeof(u32)); /* the padded length */
	buffer_add_string(out, cursor_string(&in));
}

struct id_visit {
	id_visitor *visit;
	void *owner;
};

static bool is_id_index(const struct perf_event_header *header)
{
	return header->type == RECORD_ID_INDEX;
}

static void visit_ids(void *context, const struct perf_event_header *header __unused,
		      struct cursor body)
{
	const struct id_visit *visit = context;

	for (u64 count = cursor_integer(&body, sizeof(u64)); count; count--) {
		const u8 *bytes = cursor_bytes(&body, sizeof(struct recorded_id));
		struct recorded_id id;

		if (body.failed)
			break;
		memcpy(&id, bytes, sizeof(id));
		visit->visit(visit->owner, &id);
	}
}

void recording_for_each_id(int fd, id_visitor *visit, void *owner)
{
	recording_for_each_early_record(fd, is_id_index, visit_ids,
					&(struct id_visit){ visit, owner });
}

bool recording_is_all_in_files(int fd)
{
	struct file_header header;
	struct buffer table __buffer = {};
	struct perf_event_attr attr;

	if (!recording_has_feature(fd, FEATURE_BUILD_ID) ||
	    pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    header.attr_size < PERF_ATTR_SIZE_VER0)
		return false;
	for (u64 at = 0; at < header.attrs.size; at += header.attr_size)
		if (pread(fd, &attr, PERF_ATTR_SIZE_VER0, (off_t)(header.attrs.offset + at)) !=
			    PERF_ATTR_SIZE_VER0 ||
		    !attr.exclude_kernel)
			return false;
	/* perf lists the objects that have samples. */
	read_feature(fd, &header, FEATURE_BUILD_ID, &table);
	for (struct cursor in = cursor_over(table.bytes.items, table.bytes.count);
	     cursor_left(&in);) {
		struct cursor entry = in;

		cursor_bytes(&entry, offsetof(struct perf_event_header, size));
		entry = cursor_slice(&in, cursor_integer(&entry, sizeof(u16)));
		cursor_bytes(&entry, BUILD_ID_NAME_OFFSET);
		if (cursor_byte(&entry) != '/')
			return false;
	}
	return true;
}

static bool is_of_host_kernel(const struct perf_event_header *header)
{
	return (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

static bool maps_host_kernel(const struct perf_event_header *header)
{
	return (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2) &&
	       is_of_host_kernel(header);
}

struct mapping_visit {
	mapping_visitor *visit;
	void *owner;
};

static void visit_mapping(void *context, const struct perf_event_header *header, struct cursor in)
{
	const struct mapping_visit *visit = context;
	struct recorded_mapping mapping = {};

	cursor_bytes(&in, 2 * sizeof(u32)); /* process and thread */
	mapping.start = cursor_integer(&in, sizeof(u64));
	mapping.size = cursor_integer(&in, sizeof(u64));
	mapping.offset = cursor_integer(&in, sizeof(u64));
	if (header->type == PERF_RECORD_MMAP2) {
		/* The ID's size, padding, the ID, protection and flags. */
		const u8 *id = cursor_bytes(&in, sizeof(u32) + BUILD_ID_MAX + 2 * sizeof(u32));

		if (!in.failed && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			mapping.build_id = build_id_from(id + sizeof(u32), id[0]);
	}
	mapping.path = cursor_string(&in);
	if (!in.failed)
		visit->visit(visit->owner, &mapping);
}

void recording_for_each_kernel_mapping(int fd, mapping_visitor *visit, void *owner)
{
	recording_for_each_early_record(fd, maps_host_kernel, visit_mapping,
					&(struct mapping_visit){ visit, owner });
}

void recording_for_each_kernel_build_id(int fd, mapping_visitor *visit, void *owner)
{
	struct file_header file;
	struct buffer table __buffer = {};
	struct perf_event_header header;

	if (pread(fd, &file, sizeof(file), 0) == sizeof(file) && file.magic == MAGIC)
		read_feature(fd, &file, FEATURE_BUILD_ID, &table);
	for (struct cursor in = cursor_over(table.bytes.items, table.bytes.count);
	     cursor_left(&in) >= sizeof(header);) {
		memcpy(&header, in.at, sizeof(header));

		struct cursor entry = cursor_slice(&in, header.size);

		cursor_bytes(&entry, sizeof(header) + sizeof(u32));

		const u8 *id = cursor_bytes(&entry, BUILD_ID_MAX + sizeof(u32));
		struct recorded_mapping mapping = { .path = cursor_string(&entry) };

		if (entry.failed)
			break;
		mapping.build_id = build_id_from(
			id, header.misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX] : BUILD_ID_MAX);
		if (is_of_host_kernel(&header))
			visit(owner, &mapping);
	}
}

static bool describes_trace(const struct perf_event_header *header)
{
	return header->type == RECORD_AUXTRACE_INFO;
}

static void note_trace(void *kinds, const struct perf_event_header *header __unused,
		       struct cursor body)
{
	u64 kind = cursor_integer(&body, sizeof(u32));

	*(u64 *)kinds |= kind < 64 ? 1ULL << kind : 0;
}

bool recording_has_trace(int fd, enum trace_kind kind)
{
	u64 kinds = 0;

	recording_for_each_early_record(fd, describes_trace, note_trace, &kinds);
	return kinds >> kind & 1;
}
