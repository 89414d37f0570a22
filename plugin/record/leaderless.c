// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include <profgen/base/path.h>
#include <profgen/binary/elf_file.h>
#include <profgen/perfdata/perf_record.h>

#include "leaderless.h"
#include "process.h"

struct synthesis {
	struct buffer *records;
	size_t id_size;
	pid_t pid, tid;
};

static void identify(struct mapping_record *record, pid_t tid, const char *path)
{
	char *inside __free = path_format("/proc/%d/root%s", tid, path);
	struct elf_file *file = elf_file_try(inside, &(struct build_id){});

	if (file && file->build_id.size) {
		record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		record->major = 0;
		record->build_id_size = file->build_id.size;
		memcpy(record->build_id, file->build_id.bytes, BUILD_ID_MAX);
	}
	elf_file_close(file);
}

static void add_mapping(void *owner, const struct process_mapping *mapping)
{
	const struct synthesis *synthesis = owner;
	const char *path = *mapping->path ? mapping->path : "//anon";
	size_t length = strlen(path), padding = sizeof(u64) - length % sizeof(u64);
	struct mapping_record record = {
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
			    sizeof(record) + length + padding + synthesis->id_size },
		.pid = synthesis->pid,
		.tid = synthesis->pid,
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.offset = mapping->offset,
		.major = mapping->major,
		.minor = mapping->minor,
		.inode = mapping->inode,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};

	if (mapping->access[2] != 'x')
		return;
	identify(&record, synthesis->tid, path);
	buffer_add(synthesis->records, &record, sizeof(record));
	buffer_add(synthesis->records, path, length);
	/* With a time of 0, perf applies it at once. */
	buffer_add_repeated(synthesis->records, 0, padding + synthesis->id_size);
}

void leaderless_add_mappings(const struct record_settings *settings, u64 sample_type,
			     struct buffer *records)
{
	u64_vector pids __vector = {};
	struct process_status status;

	if (settings->all_cpus)
		process_list(0, &pids);
	process_parse_list(settings->pids, &pids);
	vector_for_each(pid, &pids) {
		struct synthesis synthesis = {
			.records = records,
			.id_size =
				__builtin_popcountll(sample_type & SAMPLE_ID_FIELDS) * sizeof(u64),
			.pid = (pid_t)*pid,
		};
		u64_vector threads __vector = {};
		size_t before = records->bytes.count;

		if (process_read_status(synthesis.pid, &status) && status.state == 'Z')
			process_list(synthesis.pid, &threads);
		for (size_t i = 0; i < threads.count && records->bytes.count == before; i++) {
			synthesis.tid = (pid_t)threads.items[i];
			process_for_each_mapping(synthesis.tid, add_mapping, &synthesis);
		}
	}
}
