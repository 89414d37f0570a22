// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include <profgen/perfdata/recording.h>

#include "recording_writer.h"

#define FEATURE_EVENT_NAMES 12
#define FEATURE_BRANCH_STACK 15
#define NAME_ROOM 64

static u64 position(const struct recording_writer *writer)
{
	return writer->out->flushed + writer->out->bytes.count;
}

static struct buffer *add_feature(struct recording_writer *writer, u64 feature)
{
	writer->present[feature / 64] |= 1ULL << feature % 64;
	return &writer->features[feature];
}

static bool has_feature(const struct recording_writer *writer, u64 feature)
{
	return writer->present[feature / 64] >> feature % 64 & 1;
}

static void add_event(struct recording_writer *writer, const struct perf_event_header *record)
{
	size_t sample_type = offsetof(struct perf_event_attr, sample_type) / sizeof(u64);

	writer->last_event = writer->events.bytes.count;
	buffer_add(&writer->events, record, record->size);
	if (perf_record_word(record, sample_type) & PERF_SAMPLE_BRANCH_STACK)
		add_feature(writer, FEATURE_BRANCH_STACK);
}

void recording_writer_add(struct recording_writer *writer, const struct perf_event_header *record)
{
	struct cursor body = perf_record_body(record);

	if (!position(writer))
		buffer_add_repeated(writer->out, 0, sizeof(struct file_header));
	if (record->type == RECORD_ATTR) {
		add_event(writer, record);
	} else if (record->type == RECORD_FEATURE) {
		u64 feature = cursor_integer(&body, sizeof(u64));

		/* An empty one marks the end of the list. */
		if (feature < FEATURE_COUNT && cursor_left(&body))
			buffer_add(add_feature(writer, feature), body.at, cursor_left(&body));
	} else {
		if (record->type == RECORD_AUXTRACE) {
			vector_push(&writer->traces, position(writer));
			vector_push(&writer->traces, (u64)record->size);
		}
		buffer_add(writer->out, record, perf_record_size(record));
	}
}

/* perf's list of names lacks the event that we have added after its own. */
void recording_writer_name_last_event(struct recording_writer *writer, const char *name)
{
	struct buffer *names = &writer->features[FEATURE_EVENT_NAMES];
	const struct perf_event_header *record =
		(const void *)(writer->events.bytes.items + writer->last_event);
	struct cursor ids = perf_record_body(record), attr = perf_record_take_attr(&ids);
	struct cursor list = cursor_over(names->bytes.items, names->bytes.count);
	u32 count = cursor_integer(&list, sizeof(u32));

	if (cursor_integer(&list, sizeof(u32)) != cursor_left(&attr))
		return;
	/* In a stream, the section may be padded. */
	for (u32 i = 0; i < count && !list.failed; i++) {
		cursor_bytes(&list, cursor_left(&attr));

		u64 id_count = cursor_integer(&list, sizeof(u32));

		cursor_bytes(&list, cursor_integer(&list, sizeof(u32)) + id_count * sizeof(u64));
	}
	names->bytes.count -= cursor_left(&list);
	count++;
	memcpy(names->bytes.items, &count, sizeof(count));
	buffer_add(names, attr.at, cursor_left(&attr));
	buffer_add_integer(names, cursor_left(&ids) / sizeof(u64), sizeof(u32));
	buffer_add_integer(names, NAME_ROOM, sizeof(u32));
	buffer_add_string(names, name);
	buffer_add_repeated(names, 0, NAME_ROOM - strlen(name));
	buffer_add(names, ids.at, cursor_left(&ids));
}

/* A table of sections must follow the data at once, and the sections follow that. */
static void write_features(struct recording_writer *writer)
{
	struct file_section section = { position(writer), 0 };

	if (writer->traces.count) {
		struct buffer *index = add_feature(writer, FEATURE_AUXTRACE);

		buffer_add_integer(index, writer->traces.count / 2, sizeof(u64));
		buffer_add(index, writer->traces.items, writer->traces.count * sizeof(u64));
	}
	array_for_each(word, writer->present)
		section.offset += __builtin_popcountll(*word) * sizeof(section);
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		section.size = writer->features[i].bytes.count;
		if (has_feature(writer, i))
			buffer_add(writer->out, &section, sizeof(section));
		section.offset += section.size;
	}
	array_for_each(feature, writer->features)
		buffer_append(writer->out, feature);
	buffer_add_repeated(writer->out, 0, -position(writer) % sizeof(u64));
}

static void write_events(struct recording_writer *writer, struct file_header *header)
{
	const struct buffer *events = &writer->events;
	struct buffer table __buffer = {};

	for (size_t at = 0; at < events->bytes.count;) {
		const struct perf_event_header *record = (const void *)(events->bytes.items + at);
		struct cursor ids = perf_record_body(record), attr = perf_record_take_attr(&ids);
		struct file_section section = { position(writer), cursor_left(&ids) };

		buffer_add(writer->out, ids.at, section.size);
		buffer_add(&table, attr.at, cursor_left(&attr));
		buffer_add(&table, &section, sizeof(section));
		header->attr_size = cursor_left(&attr) + sizeof(section);
		at += record->size;
	}
	header->attrs = (struct file_section){ position(writer), table.bytes.count };
	buffer_append(writer->out, &table);
}

void recording_writer_finish(struct recording_writer *writer)
{
	struct buffer *out = writer->out;
	struct file_header header = { .magic = RECORDING_MAGIC,
				      .size = sizeof(header),
				      .data = { sizeof(header),
						position(writer) - sizeof(header) } };

	write_features(writer);
	write_events(writer, &header);
	memcpy(header.features, writer->present, sizeof(header.features));
	error_destroy(buffer_finish(out));
	if (!out->failure && pwrite(out->sink, &header, sizeof(header), 0) != sizeof(header))
		out->failure = errno;
}

void recording_writer_deinit(struct recording_writer *writer)
{
	buffer_deinit(&writer->events);
	array_for_each(feature, writer->features)
		buffer_deinit(feature);
	vector_deinit(&writer->traces);
}
