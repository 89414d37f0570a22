// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include <profgen/base/path.h>
#include <profgen/perfdata/recording_facts.h>

#define MISC_BUILD_ID_SIZE (1 << 15)

typedef VECTOR(struct perf_event_attr) attr_vector;

struct cursor recording_read_tracing_data(const struct recording *recording, struct buffer *out)
{
	if (recording->form == FORM_STREAM)
		recording_for_each_early_record(walk, recording) {
			u64 start = walk.at + walk.head.header.size;

			if (walk.head.header.type == RECORD_TRACING_DATA)
				return recording_read_section(
					recording,
					(struct file_section){ start, walk.next - start }, out);
		}
	return recording_read_feature(recording, FEATURE_TRACING_DATA, out);
}

const char *recording_read_text(const struct recording *recording, enum recording_feature feature,
				struct buffer *out)
{
	/* A stream has a record for each feature, which starts with the feature's number. */
	if (recording->form == FORM_STREAM)
		recording_for_each_early_record(walk, recording) {
			if (walk.head.header.type != RECORD_FEATURE ||
			    walk.head.words[0] != feature)
				continue;

			struct cursor body = record_walk_body(&walk);

			cursor_bytes(&body, sizeof(u64));
			buffer_add(out, body.at, cursor_left(&body));
		}

	struct cursor in = recording_read_feature(recording, feature, out);

	cursor_bytes(&in, sizeof(u32)); /* the padded length */
	return cursor_string(&in);
}

/*
 * Whether this option of perf record takes the next word. The value of one that is not listed here
 * is taken for the start of the command, which ends the search.
 */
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

/* The file's name cannot tell, as --timestamp-filename names a single file in the same way. */
bool recording_is_one_of_several(const struct recording *recording)
{
	struct buffer command __buffer = {};
	struct cursor words = recording_read_feature(recording, FEATURE_CMDLINE, &command);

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

void recording_read_ids(const struct recording *recording, recorded_id_vector *ids)
{
	recording_for_each_early_record(walk, recording) {
		if (walk.head.header.type != RECORD_ID_INDEX)
			continue;

		struct cursor body = record_walk_body(&walk);
		struct recorded_id id;

		for (u64 count = cursor_integer(&body, sizeof(u64));
		     count && cursor_left(&body) >= sizeof(id); count--) {
			memcpy(&id, cursor_bytes(&body, sizeof(id)), sizeof(id));
			vector_push(ids, id);
		}
	}
}

/* Takes only the members that every version of perf writes. */
static void add_attr(attr_vector *attrs, struct cursor bytes)
{
	struct perf_event_attr attr = {};

	if (cursor_left(&bytes) < PERF_ATTR_SIZE_VER0)
		return;
	memcpy(&attr, bytes.at, PERF_ATTR_SIZE_VER0);
	vector_push(attrs, attr);
}

/* A file has a table of its events, and a stream has a record for each. */
static void read_attrs(const struct recording *recording, attr_vector *attrs)
{
	struct buffer table __buffer = {};
	struct cursor in = recording_read_section(recording, recording->header.attrs, &table);

	while (recording->header.attr_size && cursor_left(&in))
		add_attr(attrs, cursor_slice(&in, recording->header.attr_size));
	if (recording->form == FORM_STREAM)
		recording_for_each_early_record(walk, recording)
			if (walk.head.header.type == RECORD_ATTR)
				add_attr(attrs, record_walk_body(&walk));
}

/* Takes an entry from the list of build IDs. False if there is no whole one. */
static bool take_build_id(struct cursor *list, struct perf_event_header *header,
			  struct recorded_mapping *mapping)
{
	if (cursor_left(list) < sizeof(*header))
		return false;
	memcpy(header, list->at, sizeof(*header));

	struct cursor entry = cursor_slice(list, header->size);

	cursor_bytes(&entry, sizeof(*header) + sizeof(u32)); /* and the process */

	const u8 *id = cursor_bytes(&entry, BUILD_ID_MAX + sizeof(u32));

	*mapping = (struct recorded_mapping){ .path = cursor_string(&entry) };
	if (entry.failed)
		return false;
	mapping->build_id = build_id_from(id, header->misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX] :
										  BUILD_ID_MAX);
	return true;
}

bool recording_is_all_in_files(const struct recording *recording)
{
	struct buffer table __buffer = {};
	attr_vector attrs __vector = {};
	struct perf_event_header header;
	struct recorded_mapping mapping;

	if (!recording_has_feature(recording, FEATURE_BUILD_ID))
		return false;
	read_attrs(recording, &attrs);
	vector_for_each(attr, &attrs)
		if (!attr->exclude_kernel)
			return false;
	/* perf lists the objects that have samples. */
	for (struct cursor list = recording_read_feature(recording, FEATURE_BUILD_ID, &table);
	     cursor_left(&list);)
		if (!take_build_id(&list, &header, &mapping) || *mapping.path != '/')
			return false;
	return attrs.count;
}

static bool is_of_host_kernel(const struct perf_event_header *header)
{
	return (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

void recording_for_each_kernel_mapping(const struct recording *recording, mapping_visitor *visit,
				       void *owner)
{
	recording_for_each_early_record(walk, recording) {
		const struct perf_event_header *header = &walk.head.header;

		if ((header->type != PERF_RECORD_MMAP && header->type != PERF_RECORD_MMAP2) ||
		    !is_of_host_kernel(header))
			continue;

		struct cursor in = record_walk_body(&walk);
		struct recorded_mapping mapping = {};

		cursor_bytes(&in, 2 * sizeof(u32)); /* process and thread */
		mapping.start = cursor_integer(&in, sizeof(u64));
		mapping.size = cursor_integer(&in, sizeof(u64));
		mapping.offset = cursor_integer(&in, sizeof(u64));
		if (header->type == PERF_RECORD_MMAP2) {
			/* The ID's size, padding, the ID, protection and flags. */
			const u8 *id =
				cursor_bytes(&in, sizeof(u32) + BUILD_ID_MAX + 2 * sizeof(u32));

			if (!in.failed && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
				mapping.build_id = build_id_from(id + sizeof(u32), id[0]);
		}
		mapping.path = cursor_string(&in);
		if (!in.failed)
			visit(owner, &mapping);
	}
}

void recording_for_each_kernel_build_id(const struct recording *recording, mapping_visitor *visit,
					void *owner)
{
	struct buffer table __buffer = {};
	struct cursor list = recording_read_feature(recording, FEATURE_BUILD_ID, &table);
	struct perf_event_header header;
	struct recorded_mapping mapping;

	while (take_build_id(&list, &header, &mapping))
		if (is_of_host_kernel(&header))
			visit(owner, &mapping);
}

static bool describes_trace(const struct record_head *head, enum trace_kind kind)
{
	return head->header.type == RECORD_AUXTRACE_INFO && (u32)head->words[0] == kind;
}

bool recording_has_trace(const struct recording *recording, enum trace_kind kind)
{
	recording_for_each_early_record(walk, recording)
		if (describes_trace(&walk.head, kind))
			return true;
	return false;
}

u64 recording_spe_interval(const struct recording *recording)
{
	attr_vector attrs __vector = {};
	u64 interval = 0;

	recording_for_each_early_record(walk, recording) {
		if (!describes_trace(&walk.head, TRACE_ARM_SPE))
			continue;

		struct cursor body = record_walk_body(&walk);

		cursor_bytes(&body, sizeof(u64)); /* the kind */
		/* The first form has two words. Later ones begin with a version and a size. */
		if (cursor_left(&body) > 2 * sizeof(u64))
			cursor_bytes(&body, 2 * sizeof(u64));

		u64 pmu = cursor_integer(&body, sizeof(u64));

		read_attrs(recording, &attrs);
		vector_for_each(attr, &attrs)
			if (!body.failed && attr->type == pmu && !attr->freq)
				interval = attr->sample_period;
		break;
	}
	return interval;
}
