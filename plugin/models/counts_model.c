// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include <profgen/base/message.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/counts/counts_order.h>
#include <profgen/counts/counts_sum.h>
#include <profgen/jobs/job.h>
#include <profgen/models/counts_model.h>
#include <profgen/symbols/object_match.h>

#include "chain_account.h"
#include "missing_names.h"

/* Stands for every PMU that the kernel numbers as it finds them. */
#define SAVED_TYPE_OTHER 6

/* Those of all the profiles that can be made from saved counts. */
static unsigned int needs(const struct request *request __unused, const struct event *event)
{
	return NEED_IPS | NEED_CALLERS | NEED_NAMES | NEED_PATH |
	       (event->traits & EVENT_BRANCH_STACK ? NEED_BRANCHES : 0) |
	       (event_has_both_stacks(event) ? NEED_CONTEXTS : 0);
}

/* Drops the numbers that a host makes up at boot, so that one event is the same on all. */
static void make_portable(struct event *event)
{
	event->traits &= ~EVENT_MAPPINGS_HAVE_BUILD_IDS;
	event->type = min(event->type, (u32)SAVED_TYPE_OTHER);
	if (event->type == PERF_TYPE_TRACEPOINT)
		event->config = 0;
	else if (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE)
		event->config = (u32)event->config;
}

/* Only on the host of the recording is the file at a path the one that ran. */
static void take_fingerprint(const struct job *job, const struct counts *counts,
			     struct object *object)
{
	const struct binary *named = catalog_named(job->catalog, counts, object);
	struct elf_file *file =
		elf_file_try(named ? binary_path(named) : object->key.path, &(struct build_id){});

	if (file)
		object->key.fingerprint = fingerprint_of(file);
	else if (object_is_displaced(object))
		message_warning("when merging, %s will have no names: %s", object->key.path,
				object_displacement(object));
	else
		message_warning(
			"%s has no recorded build ID and cannot be read, so merge cannot tell its builds apart; "
			"name a copy with --binary, or link with -Wl,--build-id and use perf profgen record",
			object->key.path);
	elf_file_close(file);
}

static void take_fingerprints(const struct job *job, struct counts *counts)
{
	table_for_each(object, &counts->objects)
		if (object->kind == OBJECT_FILE && object->key.path && !object->key.fingerprint)
			take_fingerprint(job, counts, object);
	table_reindex(&counts->objects);
}

static void note_lost_contexts(const struct counts *counts, const struct event *event,
			       struct account *account)
{
	if (!event_has_both_stacks(event))
		return;
	table_for_each(share, &event->shares) {
		const struct object *object = &counts->objects.items[share->key.object];

		if (object->kind == OBJECT_FILE && share->branch_stacks && !share->unwound &&
		    !share->frameless)
			account_note(
				account,
				"%s has no calling contexts, as its code could not be read here",
				object->paths.items[0]);
	}
}

static struct error *build(struct job *job, void *profile)
{
	struct counts chosen = *job->counts, *saved = profile;
	struct mask mask = { request_needs, job->request };

	chosen.events = job->events;
	counts_init(saved);

	struct error *err = counts_add(saved, &chosen, 1, mask);

	if (err)
		return err;
	counts_sort(saved);
	vector_for_each(event, &saved->events)
		make_portable(*event);
	if (!job->request->from_counts)
		take_fingerprints(job, saved);
	vector_for_each(event, &job->events) {
		chain_account(*event, &job->account);
		note_lost_contexts(job->counts, *event, &job->account);
	}
	missing_names_note(job->counts, &job->events, NULL, &job->account);
	buffer_printf(&job->description, "%zu event%s in %zu object%s", saved->events.count,
		      plural(saved->events.count), saved->objects.count - 1,
		      plural(saved->objects.count - 1));
	return NULL;
}

static void deinit(void *profile)
{
	counts_deinit(profile);
}

const struct model counts_model = {
	.size = sizeof(struct counts),
	.perf_symbols = true,
	.all_objects = true,
	.saves_counts = true,
	.needs = needs,
	.build = build,
	.deinit = deinit,
};
