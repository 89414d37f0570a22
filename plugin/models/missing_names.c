// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/symbols/object_match.h>

#include "missing_names.h"

#define LISTED 10

struct nameless {
	u32 number;
	u64 hits;
	const char *reason;
};

static bool has_names(const struct counts *counts, u32 number)
{
	const struct host_name *last =
		vector_find_last(&counts->names, name, place_object(name->key.place) <= number);

	return last && place_object(last->key.place) == number;
}

/* NULL if the object has names, or nothing could give it any. */
static const char *reason_for(const struct counts *counts, const struct catalog *catalog,
			      u32 number, u64 hits)
{
	const struct object *object = &counts->objects.items[number];
	const char *path = object_path(object);

	if ((catalog && catalog_found(catalog, number)) || has_names(counts, number))
		return NULL;
	if (object->kind == OBJECT_FILE && !(catalog && catalog_searched(catalog, number)))
		return NULL;
	/* That draws a warning of its own. */
	if (object_is_marked_by_us(object))
		return NULL;
	if (object_is_displaced(object))
		return object_displacement(object);
	if (object->kind == OBJECT_FILE && !object->key.build_id.size)
		return "it is missing, unreadable or rebuilt; name a copy with --binary";
	if (object->kind == OBJECT_FILE)
		return "it is missing, unreadable or rebuilt; name a copy with --binary or --debug-dir";
	if (!hits)
		return NULL;
	if (object->in_kernel && !strcmp(path, "[unknown]"))
		return "it is kernel code that the recording does not describe; to name it, record as root, without :u";
	if (object->in_kernel && path[0] == '[')
		return "perf has no symbols of the recorded kernel; run as root on the machine that recorded, "
		       "or name its vmlinux with --binary or --debug-dir";
	if (has_prefix(path, "/tmp/perf-"))
		return "it is missing, another user's, or lacks the sampled code; have the runtime write it "
		       "(node --perf-basic-prof, java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit), "
		       "and keep it until perf profgen has run";
	return NULL;
}

static int hottest_first(const void *left, const void *right)
{
	const struct nameless *a = left, *b = right;

	return compare(b->hits, a->hits) ?: compare(a->number, b->number);
}

void missing_names_note(const struct counts *counts, const event_vector *events,
			const struct catalog *catalog, struct account *account)
{
	VECTOR(struct nameless) missing __vector = {};

	if (!counts->objects.count)
		return;
	for (u32 number = 0; number < counts->objects.count; number++)
		vector_push(&missing, (struct nameless){ .number = number });
	vector_for_each(event, events)
		table_for_each(share, &(*event)->shares)
			accumulate(&missing.items[share->key.object].hits, share->hits);
	vector_for_each(object, &missing)
		object->reason = reason_for(counts, catalog, object->number, object->hits);
	vector_filter(&missing, object, object->number && object->reason);
	vector_sort(&missing, hottest_first);
	for (size_t i = 0; i < missing.count && i < LISTED; i++)
		account_note(account, "no names for %s: %s",
			     object_path(&counts->objects.items[missing.items[i].number]),
			     missing.items[i].reason);
	if (missing.count > LISTED)
		account_note(account, "no names for %zu more binaries", missing.count - LISTED);
}
