// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>

#include <profgen/base/path.h>
#include <profgen/collect/jit_map.h>

/* Anyone can put a link or a FIFO in /tmp. */
static int open_below(const char *root, u32 pid)
{
	char *path __free = path_format("%s" JIT_MAP_PATH, root, pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	struct stat status;

	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		return fd;
	close_indirect(&fd);
	return -1;
}

/* A process in a container has a /tmp of its own, and knows itself by another PID. */
static int open_as_process(u32 pid)
{
	char path[32], line[512];
	u32 own = pid;

	snprintf(path, sizeof(path), "/proc/%u/status", pid);

	FILE *status = memory_watch(fopen(path, "re"));

	if (!status)
		return -1;
	while (fgets(line, sizeof(line), status))
		if (has_prefix(line, "NStgid:\t"))
			own = strtoul(strrchr(line, '\t'), NULL, 10);
	fclose(status);
	snprintf(path, sizeof(path), "/proc/%u/root", pid);
	return open_below(path, own);
}

int jit_map_open(u32 pid, const char *root)
{
	int fd = root ? open_below(root, pid) : -1;

	if (fd < 0)
		fd = open_as_process(pid);
	return fd < 0 ? open_below("", pid) : fd;
}

/* 0 if the object is not named for a map. */
static u32 process_of(const struct object *object)
{
	u32 pid = 0;

	if (object->kind == OBJECT_ANONYMOUS)
		/* NOLINTNEXTLINE(cert-err34-c): perf printed this number */
		sscanf(object_path(object), JIT_MAP_PATH, &pid);
	return pid;
}

static void add_place(struct counts *counts, place_t place)
{
	struct host_name wanted = { .key.place = place };

	if (counts->objects.items[place_object(place)].kind == OBJECT_ANONYMOUS)
		table_get(&counts->names, &wanted.key);
}

/* A line is a start and a size in hexadecimal, and a name. */
static void read_line(struct counts *counts, u32 object, const char *line)
{
	u64 window = counts->objects.items[object].key.window;
	char *after_start, *name;
	u64 start = strtoull(line + byte_order_mark_length(line), &after_start, 16);
	u64 size = strtoull(after_start, &name, 16);
	size_t blanks = strspn(name, " \t"), length = strlen(name + blanks);

	while (length && strchr(" \t\r\n", name[blanks + length - 1]))
		length--;
	if (name == after_start || !blanks || !length || (start & ~PLACE_OFFSET_MASK) != window)
		return;

	place_t first = place_of(object, start);
	const char *pooled = NULL;

	for (size_t at = vector_bisect(&counts->names, row, row->key.place < first);
	     at < counts->names.count; at++) {
		struct host_name *row = &counts->names.items[at];

		if (place_object(row->key.place) != object || row->key.place - first >= (size ?: 1))
			break;
		pooled = pooled ?: string_pool_add_bytes(&counts->strings, name + blanks, length);
		row->start = first;
		row->name = pooled;
	}
}

/* @first is the index of the object's first name. */
static void read_map(struct counts *counts, size_t first, const char *root)
{
	u32 object = place_object(counts->names.items[first].key.place);
	u32 pid = process_of(&counts->objects.items[object]);
	int fd = pid ? jit_map_open(pid, root) : -1;
	FILE *map = fd < 0 ? NULL : memory_watch(fdopen(fd, "r"));
	char *line __free = NULL;
	size_t size = 0;

	if (!map) {
		close_indirect(&fd);
		return;
	}
	/* perf may have read what an earlier process of that PID left. */
	for (size_t at = first;
	     at < counts->names.count && place_object(counts->names.items[at].key.place) == object;
	     at++)
		counts->names.items[at].name = NULL;
	while (memory_watch(getline(&line, &size, map) > 0))
		read_line(counts, object, line);
	fclose(map);
}

void jit_map_name_all(struct counts *counts, const char *root)
{
	vector_for_each(event, &counts->events)
		table_for_each(row, &(*event)->samples)
			if (row->key.command)
				add_place(counts, row->key.ip);
	table_for_each(frame, &counts->frames)
		add_place(counts, frame_site(&frame->key));
	vector_sort(&counts->names, u64_order);
	for (size_t at = 0; at < counts->names.count; at++)
		if (!at || place_object(counts->names.items[at].key.place) !=
				   place_object(counts->names.items[at - 1].key.place))
			read_map(counts, at, root);
	vector_filter(&counts->names, row, row->name);
	table_reindex(&counts->names);
}
