// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/models/early_branches.h>
#include <profgen/symbols/object_match.h>

/* Each batch costs a thread, and a pass over all functions. */
#define LEAST_BATCH 2048

static void find_objects(struct early_branches *early, const struct counts *counts)
{
	const struct elf_file *file = early->profiled.binary->image.executable;

	for (; early->objects_seen < counts->objects.count; early->objects_seen++)
		if (object_match(counts, &counts->objects.items[early->objects_seen], file->path,
				 file) >= MATCH_NAME)
			vector_push(&early->profiled.objects, early->objects_seen);
}

void early_branches_send(struct early_branches *early, const struct event *event,
			 const struct counts *counts, struct binary *binary)
{
	struct sent_rows *sent = table_get(&early->sent, &event);
	u64_vector addresses __vector = {};

	if (event->branches.count < sent->count + LEAST_BATCH)
		return;
	early->profiled.binary = binary;
	find_objects(early, counts);
	for (; sent->count < event->branches.count; sent->count++) {
		place_t target = event->branches.items[sent->count].key.target;

		if (profiled_holds(&early->profiled, target))
			vector_push(&addresses, profiled_address(&early->profiled, target));
	}
	if (addresses.count)
		binary_expect(binary, &addresses);
}

void early_branches_deinit(struct early_branches *early)
{
	vector_deinit(&early->profiled.objects);
	table_deinit(&early->sent);
}
