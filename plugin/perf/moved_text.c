// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>

#include <profgen/base/path.h>
#include <profgen/collect/kernel_map.h>

#include "moved_text.h"

#define HUGE_PAGE (2ULL << 20)

void moved_text_deinit(struct moved_text *text)
{
	table_deinit(&text->programs);
	table_deinit(&text->processes);
	string_pool_deinit(&text->paths);
}

/* A library can be unloaded, and its place be given to a JIT. */
static const struct image *find_named(const struct moved_text *text,
				      const struct mapped_program *program)
{
	struct elf_file *file = elf_file_try(program->key.path, &program->key.build_id);
	const struct build_id *id = file ? &file->build_id : &program->key.build_id;
	const struct image *found = NULL;

	vector_for_each(binary, text->named) {
		const struct elf_file *named = (*binary)->image.executable;

		if (elf_file_is_program(named) &&
		    (build_id_equal(id, &named->build_id) ||
		     (!found && !strcmp(path_name(named->path), path_name(program->key.path)))))
			found = &(*binary)->image;
	}
	elf_file_close(file);
	return found;
}

static struct build_id parse_build_id(const char *text)
{
	struct build_id id = {};

	while (*text == '<' && id.size < BUILD_ID_MAX &&
	       /* NOLINTNEXTLINE(cert-err34-c): perf printed these numbers */
	       sscanf(text + 1 + (size_t)2 * id.size, "%2hhx", &id.bytes[id.size]) == 1)
		id.size++;
	return id;
}

static struct loaded_program *process_of(const struct moved_text *text, u64 pid)
{
	return table_find(&text->processes, &(struct loaded_program){ .key.pid = pid }.key);
}

static void set_process(struct moved_text *text, u64 pid, struct loaded_program process)
{
	process.key.pid = pid;

	struct loaded_program *row = table_get(&text->processes, &process.key);

	*row = process;
}

/* A move takes at least a huge page, or else most of the code. */
static void note_anonymous(struct moved_text *text, u64 pid, u64 start, u64 size)
{
	struct loaded_program *process = process_of(text, pid);

	if (!process || !process->program)
		return;
	vector_for_each(segment, &text->programs.items[process->program - 1].image->segments) {
		u64 first = max(start, process->bias + segment->address);
		u64 end = min(saturating_add(start, size),
			      process->bias + segment->address + segment->size);

		if (first >= end)
			continue;
		process->moved |= size >= HUGE_PAGE || end - first >= segment->size / 2;
		process->patched = !process->moved;
	}
}

static void note_mapping(struct moved_text *text, const char *record)
{
	const char *end = strstr(record, "]: "), *path = end ? strchr(end + 3, ' ') : NULL;
	u64 pid, start, size, offset;
	int rest = 0;

	/* NOLINTNEXTLINE(cert-err34-c): perf printed these numbers */
	if (sscanf(record, "%*s %" SCNu64 "/%*d: [%" SCNx64 "(%" SCNx64 ") @ %" SCNx64 " %n", &pid,
		   &start, &size, &offset, &rest) != 4 ||
	    !path || !memchr(end, 'x', path - end))
		return;
	if (mapping_kind(&(struct mapping){ .path = path + 1 }) != OBJECT_FILE ||
	    has_prefix(path + 1, "/anon_hugepage") || has_prefix(path + 1, "/dev/zero")) {
		note_anonymous(text, pid, start, size);
		return;
	}

	struct mapped_program wanted = { .key = { string_pool_add(&text->paths, path + 1),
						  parse_build_id(record + rest) } };
	struct mapped_program *program = table_get(&text->programs, &wanted.key);

	if (!program->judged) {
		program->image = find_named(text, program);
		program->judged = true;
	}
	if (!program->image)
		return;
	vector_for_each(segment, &program->image->segments)
		if (offset < segment->offset + segment->size && segment->offset < offset + size)
			set_process(text, pid,
				    (struct loaded_program){
					    .program = program - text->programs.items + 1,
					    .bias = start - (segment->address - segment->offset +
							     offset) });
}

void moved_text_note(struct moved_text *text, const char *record)
{
	const struct loaded_program *known;
	u64 pid, parent;

	if (!text->named->count)
		return;
	/* NOLINTBEGIN(cert-err34-c): perf printed these numbers */
	if (has_prefix(record, "PERF_RECORD_MMAP"))
		note_mapping(text, record);
	else if (has_prefix(record, "PERF_RECORD_COMM exec:") &&
		 sscanf(strrchr(record, ':'), ":%" SCNu64, &pid) == 1)
		set_process(text, pid, (struct loaded_program){});
	else if (sscanf(record, "PERF_RECORD_FORK(%" SCNu64 ":%*d):(%" SCNu64, &pid, &parent) ==
			 2 &&
		 ((known = process_of(text, parent)) || process_of(text, pid)))
		set_process(text, pid, known ? *known : (struct loaded_program){});
	/* NOLINTEND(cert-err34-c) */
}

static void restore(struct mapping *mapping, const struct image *image, u64 address,
		    const char *path, const struct build_id *id)
{
	u64 offset = image_offset(image, address);

	if (offset != NO_ADDRESS)
		*mapping = (struct mapping){ .path = path,
					     .build_id = id->bytes,
					     .build_id_size = id->size,
					     .offset = offset };
}

void moved_text_restore(const struct moved_text *text, u32 pid, u64 address,
			struct mapping *mapping)
{
	if (!text->named->count || !mapping->path || mapping->in_kernel || mapping->symbol ||
	    mapping_kind(mapping) != OBJECT_ANONYMOUS)
		return;

	const struct loaded_program *process = process_of(text, pid);

	if (process && process->program && !process->patched) {
		const struct mapped_program *program = &text->programs.items[process->program - 1];

		restore(mapping, program->image, address - process->bias, program->key.path,
			&program->key.build_id);
	}
	/* It moved before the recording began. Only a program with a fixed address can be told. */
	vector_for_each(binary, text->named) {
		const struct elf_file *file = (*binary)->image.executable;

		if (!process && file->header.e_type == ET_EXEC)
			restore(mapping, &(*binary)->image, address, file->path, &file->build_id);
	}
}
