// SPDX-License-Identifier: GPL-2.0-only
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

/* Only programs count, as a library can be unloaded and a JIT's code be mapped in its place. */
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

static void note_mapping(struct moved_text *text, const struct overheard *record)
{
	u64 pid = record->pid, start = record->start, size = record->size, offset = record->offset;
	const char *path = record->path;

	if (mapping_kind(&(struct mapping){ .path = path }) != OBJECT_FILE ||
	    has_prefix(path, "/anon_hugepage") || has_prefix(path, "/dev/zero")) {
		note_anonymous(text, pid, start, size);
		return;
	}

	struct mapped_program wanted = { .key = { string_pool_add(&text->paths, path),
						  record->build_id } };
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

void moved_text_note(struct moved_text *text, const struct overheard *record)
{
	const struct loaded_program *known;

	if (!text->named->count)
		return;
	if (record->kind == OVERHEARD_MAPPING && record->executable)
		note_mapping(text, record);
	else if (record->kind == OVERHEARD_EXEC)
		set_process(text, record->pid, (struct loaded_program){});
	else if (record->kind == OVERHEARD_FORK &&
		 ((known = process_of(text, record->parent)) || process_of(text, record->pid)))
		set_process(text, record->pid, known ? *known : (struct loaded_program){});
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
