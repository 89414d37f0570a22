// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/collect/jit_map.h>

#include "memfd_code.h"

#define MEMFD "/memfd:"

void memfd_code_deinit(struct memfd_code *code)
{
	table_deinit(&code->shared);
	table_deinit(&code->processes);
	string_pool_deinit(&code->paths);
}

/* A loader never maps code as shared. */
void memfd_code_note(struct memfd_code *code, const struct overheard *mapping)
{
	if (!mapping->executable || !mapping->shared || !has_prefix(mapping->path, MEMFD))
		return;

	const char *path = string_pool_add(&code->paths, mapping->path);

	table_get(&code->shared, &path);
}

static const struct memfd_process *process_of(struct memfd_code *code, u32 pid)
{
	struct memfd_process wanted = { .key.pid = pid };
	struct memfd_process *process = table_get(&code->processes, &wanted.key);

	if (!process->map) {
		char *map __free = path_format(JIT_MAP_PATH, pid);
		int fd __close = jit_map_open(pid, code->root);

		process->map = string_pool_add(&code->paths, map);
		process->has_map = fd >= 0;
	}
	return process;
}

void memfd_code_place(struct memfd_code *code, u32 pid, u64 address, struct mapping *mapping)
{
	if (likely(mapping->build_id_size || !mapping->path || !has_prefix(mapping->path, MEMFD)))
		return;

	const char *path = string_pool_add(&code->paths, mapping->path);
	const struct memfd_process *process = process_of(code, pid);

	if (process->has_map || table_find(&code->shared, &path))
		*mapping = (struct mapping){ .path = process->map, .offset = address };
}
