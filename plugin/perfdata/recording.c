// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <profgen/base/cursor.h>
#include <profgen/base/path.h>
#include <profgen/perfdata/file_header.h>
#include <profgen/perfdata/recording.h>

/* The layouts are those of perf's Documentation/perf.data-file-format.txt. */
#define STREAM_HEADER_SIZE 16
#define RECORD_ATTR 64
#define RECORD_TRACING_DATA 66
#define RECORD_ID_INDEX 69
#define RECORD_AUXTRACE_INFO 70
#define RECORD_AUXTRACE 71
#define RECORD_FEATURE 80
#define RECORD_COMPRESSED 81
#define RECORD_COMPRESSED2 83
#define BUILD_ID_NAME_OFFSET 36
#define MISC_BUILD_ID_SIZE (1 << 15)
#define LOSSES_MAGIC 0x534553534f4c4750ULL /* "PGLOSSES" */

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
	if (words[0] == __builtin_bswap64(RECORDING_MAGIC))
		words[1] = __builtin_bswap64(words[1]);
	else if (words[0] != RECORDING_MAGIC)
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

static bool is_compressed(const struct perf_event_header *header)
{
	return header->type == RECORD_COMPRESSED || header->type == RECORD_COMPRESSED2;
}

static bool ends_preamble(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_SAMPLE || header->type == RECORD_AUXTRACE ||
	       is_compressed(header);
}

/* How much of the next record we read, as far as the part in hand tells. */
static size_t head_size(const struct stream_framing *framing)
{
	const struct perf_event_header *header = &framing->head.header;

	if (!framing->started)
		return STREAM_HEADER_SIZE;
	if (framing->have < sizeof(*header))
		return sizeof(*header);
	if (header->type == RECORD_TRACING_DATA)
		return sizeof(*header) + sizeof(u32);
	return sizeof(*header) +
	       sizeof(u64) * (header->type == RECORD_AUXTRACE ? 1 : loss_tally_words(header));
}

static void read_head(struct stream_framing *framing)
{
	const struct record_head *head = &framing->head;
	u64 magic;
	u32 tracing_size;

	if (!framing->started) {
		memcpy(&magic, head, sizeof(magic));
		framing->foreign = magic != RECORDING_MAGIC || head->words[0] != STREAM_HEADER_SIZE;
		framing->started = true;
	} else if (head->header.size < framing->have) {
		framing->foreign = true;
	} else {
		framing->sampled |= ends_preamble(&head->header);
		framing->compressed |= is_compressed(&head->header);
		loss_tally_add(&framing->tally, head);
		/* Two kinds of record are followed by data that their size leaves out. */
		framing->skip = head->header.size - framing->have;
		memcpy(&tracing_size, head->words, sizeof(tracing_size));
		if (head->header.type == RECORD_TRACING_DATA)
			framing->skip += tracing_size;
		else if (head->header.type == RECORD_AUXTRACE)
			accumulate(&framing->skip, head->words[0]);
	}
	framing->have = 0;
}

void stream_framing_feed(struct stream_framing *framing, const void *bytes, size_t size)
{
	for (size_t at = 0; at < size && !framing->foreign;) {
		u64 skipped = min(framing->skip, size - at);
		size_t taken = min(head_size(framing) - framing->have, size - at - skipped);

		framing->skip -= skipped;
		at += skipped;
		memcpy((u8 *)&framing->head + framing->have, (const u8 *)bytes + at, taken);
		framing->have += taken;
		at += taken;
		if (framing->have == head_size(framing))
			read_head(framing);
	}
}

struct losses stream_framing_losses(const struct stream_framing *framing)
{
	struct losses losses = framing->tally.losses;

	losses.all_seen = !framing->foreign && !framing->compressed;
	return losses;
}

bool stream_framing_feed_file(struct stream_framing *framing, int fd, u64 at, u64 size)
{
	char block[64 << 10];
	ssize_t got = 0;

	for (u64 end = saturating_add(at, size); at < end && !framing->foreign; at += got) {
		if ((got = pread(fd, block, min(end - at, sizeof(block)), (off_t)at)) <= 0)
			break;
		stream_framing_feed(framing, block, got);
	}
	return got >= 0;
}

/* Its header has no size, so no reader takes it for a record. */
struct stored_losses {
	struct perf_event_header none;
	struct losses losses;
	u64 magic;
};

bool stream_framing_store_losses(const struct stream_framing *framing, int fd)
{
	struct stored_losses stored = { .losses = stream_framing_losses(framing),
					.magic = LOSSES_MAGIC };

	return write(fd, &stored, sizeof(stored)) == sizeof(stored);
}

struct losses recording_stored_losses(int fd)
{
	struct stored_losses stored = {};

	return pread(fd, &stored, sizeof(stored), lseek(fd, 0, SEEK_END) - (off_t)sizeof(stored)) ==
				       sizeof(stored) &&
			       stored.magic == LOSSES_MAGIC ?
		       stored.losses :
		       (struct losses){};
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

	return stream_framing_feed_file(&framing, fd, 0, INT64_MAX) ?
		       stream_framing_check(&framing, name) :
		       error_failure("cannot read %s: %m", name);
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
	if (header.magic != RECORDING_MAGIC)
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

	if (pread(fd, &header, sizeof(header), 0) < STREAM_HEADER_SIZE ||
	    header.magic != RECORDING_MAGIC)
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
		if (record.header.type == RECORD_TRACING_DATA || ends_preamble(&record.header) ||
		    !record.header.size)
			return;
	}
}

void recording_for_each_early_record(int fd, record_test *wanted, record_visitor *visit,
				     void *owner)
{
	struct file_header file = {};
	struct perf_event_header header;

	if (pread(fd, &file, sizeof(file), 0) < STREAM_HEADER_SIZE || file.magic != RECORDING_MAGIC)
		return;
	if (file.size == STREAM_HEADER_SIZE)
		file.data = (struct file_section){ STREAM_HEADER_SIZE, INT64_MAX };
	for (u64 at = file.data.offset;
	     at - file.data.offset < file.data.size &&
	     pread(fd, &header, sizeof(header), (off_t)at) == sizeof(header) && header.size &&
	     !ends_preamble(&header);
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

void recording_feed(int fd, struct stream_framing *framing)
{
	struct file_header file = {};

	framing->foreign |= pread(fd, &file, sizeof(file), 0) < STREAM_HEADER_SIZE ||
			    file.magic != RECORDING_MAGIC;
	framing->started = true;
	if (file.size == STREAM_HEADER_SIZE)
		file.data = (struct file_section){ STREAM_HEADER_SIZE, INT64_MAX };
	if (!stream_framing_feed_file(framing, fd, file.data.offset, file.data.size))
		framing->foreign = true;
}

/* Whether this option of perf record takes the next word. One that we lack ends the options. */
static bool awaits_value(const char *option)
{
	return !fnmatch("-*([abdgiNnPqRsTvWB])[cCDeFGjkmoprtu]", option, FNM_EXTMATCH) ||
	       !fnmatch(
		       "--@(affinity|branch-filter|call-graph|cgroup|clockid|control|count|cpu|delay|"
		       "event|filter|freq|max-size|mmap-flush|mmap-pages|num-thread-synthesize|output|"
		       "pid|proc-map-timeout|realtime|switch-max-files|synth|tid|uid|vmlinux)",
		       option, FNM_EXTMATCH);
}

static const char *next_word(struct cursor *words)
{
	struct cursor word = cursor_slice(words, cursor_integer(words, sizeof(u32)));

	return cursor_string(&word);
}

/* The file's name is no proof, as --timestamp-filename gives the same. */
bool recording_is_one_of_several(int fd)
{
	struct buffer command __buffer = {};
	struct file_header header;

	if (pread(fd, &header, sizeof(header), 0) == sizeof(header))
		read_feature(fd, &header, FEATURE_CMDLINE, &command);

	struct cursor words = cursor_over(command.bytes.items, command.bytes.count);

	cursor_bytes(&words, sizeof(u32)); /* their number */
	while (!words.failed && strcmp(next_word(&words), "record") != 0)
		continue;
	for (const char *word; *(word = next_word(&words)) == '-' && strcmp(word, "--") != 0;) {
		if (has_prefix(word, "--switch-output"))
			return true;
		if (awaits_value(word))
			next_word(&words);
	}
	return false;
}

static bool is_feature(const struct perf_event_header *header)
{
	return header->type == RECORD_FEATURE;
}

struct wanted_feature {
	unsigned int number;
	struct buffer *section;
};

static void keep_feature(void *owner, const struct perf_event_header *header __unused,
			 struct cursor body)
{
	const struct wanted_feature *wanted = owner;

	if (cursor_integer(&body, sizeof(u64)) == wanted->number)
		buffer_add(wanted->section, body.at, cursor_left(&body));
}

void recording_read_text(int fd, unsigned int feature, struct buffer *out)
{
	struct buffer section __buffer = {};
	struct file_header header = {};

	if (pread(fd, &header, sizeof(header), 0) < STREAM_HEADER_SIZE ||
	    header.magic != RECORDING_MAGIC)
		return;
	if (header.size != STREAM_HEADER_SIZE)
		read_feature(fd, &header, feature, &section);
	else
		recording_for_each_early_record(fd, is_feature, keep_feature,
						&(struct wanted_feature){ feature, &section });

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

	if (pread(fd, &file, sizeof(file), 0) == sizeof(file) && file.magic == RECORDING_MAGIC)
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

struct spe_search {
	u64 pmu, interval;
	bool found;
};

static void find_spe_pmu(void *context, const struct perf_event_header *header __unused,
			 struct cursor body)
{
	struct spe_search *search = context;

	if ((u32)cursor_integer(&body, sizeof(u64)) != TRACE_ARM_SPE)
		return;
	/* The first form has two words. Later ones begin with a version and a size. */
	if (cursor_left(&body) > 2 * sizeof(u64))
		cursor_bytes(&body, 2 * sizeof(u64));
	search->pmu = cursor_integer(&body, sizeof(u64));
	search->found = !body.failed;
}

static bool is_attr(const struct perf_event_header *header)
{
	return header->type == RECORD_ATTR;
}

static void find_spe_interval(void *context, const struct perf_event_header *header __unused,
			      struct cursor body)
{
	struct spe_search *search = context;
	struct perf_event_attr attr = {};

	if (cursor_left(&body) >= PERF_ATTR_SIZE_VER0)
		memcpy(&attr, body.at, PERF_ATTR_SIZE_VER0);
	if (attr.type == search->pmu && !attr.freq)
		search->interval = attr.sample_period;
}

u64 recording_spe_interval(int fd)
{
	struct spe_search search = {};
	struct file_header file = {};
	struct buffer attrs __buffer = {};

	recording_for_each_early_record(fd, describes_trace, find_spe_pmu, &search);
	if (!search.found)
		return 0;
	recording_for_each_early_record(fd, is_attr, find_spe_interval, &search);
	if (pread(fd, &file, sizeof(file), 0) == sizeof(file) && file.size != STREAM_HEADER_SIZE &&
	    file.attr_size)
		read_section(fd, file.attrs, &attrs);
	for (struct cursor in = cursor_over(attrs.bytes.items, attrs.bytes.count);
	     cursor_left(&in);)
		find_spe_interval(&search, NULL, cursor_slice(&in, file.attr_size));
	return search.interval;
}
