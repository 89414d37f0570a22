// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "records.h"

/* Where QEMU starts to place what is position-independent. */
#define MOVABLE_BASE UINT64_C(0x4000000000)
#define FLAG_NOT_TAKEN (UINT64_C(1) << 33)

enum {
	MAX_CHAIN = 127,
	MAX_COMM = 15,
	DISK_MAJOR = 254,
	/* The longest record is an MMAP2 with the longest path. */
	MAX_RECORD_WORDS = 16 + PATH_MAX / 8,
};

struct record {
	size_t count;
	uint64_t words[MAX_RECORD_WORDS];
};

static struct record_settings settings;
static FILE *out;
static uint64_t now;
/* Held from a record's time to its write, which keeps the file in order. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* QEMU's layout is fixed, so address randomisation is added on the way out. */
static uint64_t slid(uint64_t address)
{
	return address >= MOVABLE_BASE ? address + settings.slide : address;
}

static void put(struct record *record, uint64_t word)
{
	record->words[record->count++] = word;
}

static void put_pair(struct record *record, uint64_t first, uint64_t second)
{
	put(record, second << 32 | first);
}

static void put_time(struct record *record)
{
	now += 1000;
	put(record, now);
}

/* Pads with zeros, at least one, to a whole word. */
static void put_bytes(struct record *record, const void *bytes, size_t size)
{
	record->words[record->count + size / 8] = 0;
	memcpy(&record->words[record->count], bytes, size);
	record->count += size / 8 + 1;
}

/* What sample_id_all appends to each record that is not a sample. */
static void put_sample_id(struct record *record)
{
	put_pair(record, settings.pid, settings.pid);
	put_time(record);
	put(record, settings.first_id);
}

static void put_call_chain(struct record *record, const struct sample *sample)
{
	unsigned count =
		sample->caller_count < MAX_CHAIN - 2 ? sample->caller_count : MAX_CHAIN - 2;

	put(record, 2 + count);
	put(record, PERF_CONTEXT_USER);
	put(record, slid(sample->ip));
	for (unsigned i = 1; i <= count; i++)
		put(record, slid(sample->callers[sample->caller_count - i]));
}

static void put_branch_stack(struct record *record, const struct branch_stack *stack)
{
	uint64_t count = stack->pushed < settings.depth ? stack->pushed : settings.depth;

	put(record, count);
	for (uint64_t i = 1; i <= count; i++) {
		struct perf_branch_entry entry = stack->entries[(stack->pushed - i) % MAX_DEPTH];

		entry.from = slid(entry.from);
		entry.to = slid(entry.to);
		memcpy(&record->words[record->count], &entry, sizeof(entry));
		record->count += sizeof(entry) / 8;
	}
}

static void write_record(uint32_t type, uint16_t misc, const struct record *record)
{
	struct perf_event_header header = { type, misc, sizeof(header) + 8 * record->count };

	if (!out)
		return;
	if (fwrite(&header, sizeof(header), 1, out) != 1 ||
	    fwrite(record->words, 8, record->count, out) != record->count)
		err(1, "lbrsim: cannot write");
}

void records_start(FILE *file, const struct record_settings *given, const char *comm)
{
	struct record record = {};

	out = file;
	settings = *given;
	now = settings.start_time;
	put_pair(&record, settings.pid, settings.pid);
	put_bytes(&record, comm, strnlen(comm, MAX_COMM));
	put_sample_id(&record);
	write_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, &record);
}

void records_mute(void)
{
	out = NULL;
}

void records_add_mapping(const struct mapping *mapping)
{
	struct record record = {};

	pthread_mutex_lock(&lock);
	put_pair(&record, settings.pid, settings.pid);
	put(&record, slid(mapping->start));
	put(&record, mapping->end - mapping->start);
	put(&record, mapping->offset);
	put_pair(&record, DISK_MAJOR, 0);
	put(&record, mapping->inode);
	put(&record, 0); /* the inode's generation */
	put_pair(&record, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	put_bytes(&record, mapping->path, strlen(mapping->path));
	put_sample_id(&record);
	write_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, &record);
	pthread_mutex_unlock(&lock);
}

static void start_sample(struct record *record, const struct sample *sample)
{
	pthread_mutex_lock(&lock);
	record->count = 0;
	put(record, sample->id);
	put(record, slid(sample->ip));
	put_pair(record, settings.pid, sample->tid);
	put_time(record);
	put(record, sample->period);
}

static void end_sample(const struct record *record, const struct sample *sample)
{
	write_record(PERF_RECORD_SAMPLE,
		     PERF_RECORD_MISC_USER | (sample->exact ? PERF_RECORD_MISC_EXACT_IP : 0),
		     record);
	pthread_mutex_unlock(&lock);
}

void records_add_sample(const struct sample *sample)
{
	struct record record;

	start_sample(&record, sample);
	if (sample->callers)
		put_call_chain(&record, sample);
	if (sample->stack)
		put_branch_stack(&record, sample->stack);
	end_sample(&record, sample);
}

void records_add_single_branch(const struct sample *sample, uint64_t to, bool taken, bool missed)
{
	const struct branch_stack *stack = sample->stack;
	bool previous = stack && stack->pushed;
	struct record record;

	start_sample(&record, sample);
	put(&record, 1 + previous);
	put(&record, UINT64_MAX); /* the hardware's index */
	put(&record, slid(sample->ip));
	put(&record, slid(to));
	put(&record, (missed ? 1 : 2) | (taken ? 0 : FLAG_NOT_TAKEN));
	if (previous) {
		put(&record, 0);
		put(&record, slid(stack->entries[(stack->pushed - 1) % MAX_DEPTH].to));
		put(&record, 0);
	}
	end_sample(&record, sample);
}
