// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a recording from standard input with nothing but the declarations of libperf and perf, and
 * prints each record as a line of JSON. Samples are laid out by the first event's attributes.
 */
#include <stdio.h>
#include <stdlib.h>

#include <perf/event.h>
#include <util/header.h>

#define NUMBER(name, value) printf(",\"%s\":%llu", name, (unsigned long long)(value))
#define FIELD(record, name) NUMBER(#name, (record).name)
#define TEXT(record, name) printf(",\"%s\":\"%s\"", #name, (record).name)

static struct perf_event_attr first;

static void print_bytes(const __u8 *bytes, size_t size)
{
	printf(",\"build_id\":\"");
	while (size--)
		printf("%02x", *bytes++);
	printf("\"");
}

static void print_attr(const struct perf_event_attr *attr, __u64 id)
{
	if (!first.size)
		first = *attr;
	NUMBER("id", id);
	NUMBER("event_type", attr->type);
	FIELD(*attr, config), FIELD(*attr, sample_period), FIELD(*attr, sample_type);
	FIELD(*attr, precise_ip), FIELD(*attr, exclude_kernel), FIELD(*attr, exclude_user);
	FIELD(*attr, mmap), FIELD(*attr, mmap2), FIELD(*attr, comm), FIELD(*attr, sample_id_all);
	FIELD(*attr, branch_sample_type);
}

/* What samples and the other records have in common, in the order of linux/perf_event.h. */
static const __u64 *print_stamp(const __u64 *word)
{
	NUMBER("sample_pid", (__u32)*word), NUMBER("sample_tid", *word++ >> 32);
	NUMBER("sample_time", *word++);
	if (first.sample_type & PERF_SAMPLE_CPU)
		NUMBER("cpu", *word++);
	return word;
}

static void print_sample(const struct perf_record_sample *sample)
{
	const __u64 *word = sample->array;

	NUMBER("id", *word++), NUMBER("ip", *word++);
	word = print_stamp(word);
	NUMBER("period", *word++);
	if (first.sample_type & PERF_SAMPLE_CALLCHAIN) {
		printf(",\"chain\":[");
		for (__u64 left = *word++; left--;)
			printf("%llu%s", *word++, left ? "," : "");
		printf("]");
	}
	if (first.sample_type & PERF_SAMPLE_BRANCH_STACK) {
		__u64 left = *word++;

		word += !!(first.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		printf(",\"branches\":[");
		for (; left--; word += sizeof(struct perf_branch_entry) / sizeof(*word)) {
			const struct perf_branch_entry *entry = (const void *)word;

			printf("[%llu,%llu,%d,%d]%s", entry->from, entry->to, entry->mispred,
			       entry->predicted, left ? "," : "");
		}
		printf("]");
	}
	NUMBER("size_read", (const char *)word - (const char *)sample);
}

static void print_body(const union perf_event *event)
{
	switch (event->header.type) {
	case PERF_RECORD_HEADER_ATTR:
		print_attr(&event->attr.attr, *(__u64 *)perf_record_header_attr_id(event));
		break;
	case PERF_RECORD_EVENT_UPDATE:
		FIELD(event->event_update, id);
		if (event->event_update.type == PERF_EVENT_UPDATE__NAME)
			TEXT(event->event_update, name);
		break;
	case PERF_RECORD_HEADER_BUILD_ID:
		TEXT(event->build_id, filename);
		if (event->header.misc & PERF_RECORD_MISC_BUILD_ID_SIZE)
			print_bytes(event->build_id.data, event->build_id.size);
		break;
	case PERF_RECORD_COMM:
		FIELD(event->comm, pid), FIELD(event->comm, tid), TEXT(event->comm, comm);
		break;
	case PERF_RECORD_FORK:
		FIELD(event->fork, pid), FIELD(event->fork, ppid), FIELD(event->fork, tid);
		FIELD(event->fork, ptid), FIELD(event->fork, time);
		break;
	case PERF_RECORD_MMAP:
		FIELD(event->mmap, pid), FIELD(event->mmap, start), FIELD(event->mmap, len);
		FIELD(event->mmap, pgoff), TEXT(event->mmap, filename);
		break;
	case PERF_RECORD_MMAP2:
		FIELD(event->mmap2, pid), FIELD(event->mmap2, tid), FIELD(event->mmap2, start);
		FIELD(event->mmap2, len), FIELD(event->mmap2, pgoff), FIELD(event->mmap2, prot);
		FIELD(event->mmap2, flags), TEXT(event->mmap2, filename);
		if (event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			print_bytes(event->mmap2.build_id, event->mmap2.build_id_size);
		break;
	case PERF_RECORD_SAMPLE:
		print_sample(&event->sample);
		break;
	default:
		break;
	}
}

static void print_records(const char *at, const char *end)
{
	while (at < end) {
		const union perf_event *event = (const void *)at;

		printf("{\"type\":%u", event->header.type);
		FIELD(event->header, misc), FIELD(event->header, size);
		print_body(event);
		at += event->header.size;
		if (event->header.type < PERF_RECORD_USER_TYPE_START &&
		    event->header.type != PERF_RECORD_SAMPLE) {
			int words = 3 + !!(first.sample_type & PERF_SAMPLE_CPU);

			NUMBER("id", *print_stamp((const __u64 *)at - words));
		}
		printf("}\n");
	}
}

static void print_file(const char *bytes)
{
	const struct perf_file_header *header = (const void *)bytes;
	const char *data = bytes + header->data.offset, *end = data + header->data.size;
	const struct perf_file_section *features = (const void *)end;

	for (__u64 at = 0; at < header->attrs.size; at += header->attr_size) {
		const struct perf_event_attr *attr =
			(const void *)(bytes + header->attrs.offset + at);
		const struct perf_file_section *ids =
			(const void *)((const char *)attr + attr->size);

		printf("{\"type\":%u", PERF_RECORD_HEADER_ATTR);
		print_attr(attr, *(const __u64 *)(bytes + ids->offset));
		printf("}\n");
	}
	print_records(data, end);
	/* The build IDs are the first feature that the writer has. */
	if (test_bit(HEADER_BUILD_ID, header->adds_features))
		print_records(bytes + features->offset, bytes + features->offset + features->size);
}

int main(void)
{
	static __u64 words[1 << 17];
	const char *bytes = (const char *)words;
	size_t size = fread(words, 1, sizeof(words), stdin);
	__u64 header_size = ((const struct perf_pipe_file_header *)words)->size;

	if (header_size == sizeof(struct perf_pipe_file_header))
		print_records(bytes + header_size, bytes + size);
	else if (header_size == sizeof(struct perf_file_header))
		print_file(bytes);
	else
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
