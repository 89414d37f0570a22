// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>

#include <profgen/base/path.h>
#include <profgen/binary/kernel_image.h>
#include <profgen/perfdata/host_names.h>
#include <profgen/perfdata/recording_facts.h>

/* A function of the kernel, as perf named it. */
struct named_start {
	struct {
		u64 offset;
	} key;
	const char *name;
	bool in_kallsyms;
};

typedef TABLE(struct named_start) start_table;

static bool has_other_release(const struct recording *recording)
{
	struct buffer bytes __buffer = {};
	const char *release = recording_read_text(recording, FEATURE_OS_RELEASE, &bytes);
	struct utsname host;

	return *release && !uname(&host) && strcmp(release, host.release);
}

static bool has_other_build_id(const struct counts *counts)
{
	int fd __close = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	char notes[4096];
	ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof(notes));

	table_for_each(object, &counts->objects)
		if (object->kind == OBJECT_KERNEL && size > 0 &&
		    !memmem(notes, size, object->key.build_id.bytes, object->key.build_id.size))
			return true;
	return false;
}

/* The names of BPF programs come from the recording itself. */
static bool is_kernel_code(const struct object *object)
{
	return object->in_kernel &&
	       (object->kind != OBJECT_ANONYMOUS || *object_path(object) == '[');
}

static void mark(start_table *starts, u64 offset, const char *symbol)
{
	struct named_start wanted = { .key.offset = offset & PLACE_OFFSET_MASK };
	struct named_start *start = table_find(starts, &wanted.key);

	if (start && (!strcmp(start->name, symbol) || has_prefix(symbol, "_R")))
		start->in_kallsyms = true;
}

static void mark_host_symbols(start_table *starts)
{
	FILE *kallsyms = memory_watch(fopen("/proc/kallsyms", "re"));
	u64 text = 0, stext = 0;
	char line[1024], *rest;

	while (kallsyms && fgets(line, sizeof(line), kallsyms)) {
		u64 address = strtoull(line, &rest, 16);
		char *symbol = rest + strnlen(rest, strlen(" T "));

		symbol[strcspn(symbol, "\t\n")] = '\0';
		text = strcmp(symbol, "_text") ? text : address;
		stext = strcmp(symbol, "_stext") ? stext : address;
		/* The three ways in which kernel_map.h can have placed it. */
		mark(starts, address - text, symbol);
		mark(starts, address - stext + KERNEL_STEXT_OFFSET, symbol);
		mark(starts, address, symbol);
	}
	if (kallsyms)
		fclose(kallsyms);
}

/* perf may as well have had the right symbols, from its cache or its own options. */
static bool are_from_kallsyms(const struct counts *counts)
{
	start_table starts __table = {};
	size_t found = 0;

	table_for_each(name, &counts->names) {
		const struct object *object = &counts->objects.items[place_object(name->start)];
		struct named_start wanted = { .key.offset = place_offset(name->start) }, *start;

		if (!is_kernel_code(object) || object->kind == OBJECT_MODULE)
			continue;
		start = table_get(&starts, &wanted.key);
		start->name = name->name;
	}
	if (starts.count)
		mark_host_symbols(&starts);
	table_for_each(start, &starts)
		found += start->in_kallsyms;
	return found * 2 >= starts.count;
}

static bool is_foreign(const struct object *object, bool kernel, bool vdso)
{
	return is_kernel_code(object) ? kernel : object->kind == OBJECT_VDSO && vdso;
}

void host_names_drop_foreign(struct counts *counts, const struct recording *recording)
{
	if (!counts->names.count)
		return;

	bool other_release = has_other_release(recording);
	bool vdso = other_release && !recording_has_feature(recording, FEATURE_BUILD_ID);
	bool kernel = (other_release || has_other_build_id(counts)) && are_from_kallsyms(counts);

	vector_filter(&counts->names, name,
		      !is_foreign(&counts->objects.items[place_object(name->start)], kernel, vdso));
	table_reindex(&counts->names);
}
