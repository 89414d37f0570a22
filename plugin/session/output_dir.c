// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/jobs/object_choice.h>

#include "output_dir.h"

#define HOT_PERCENT 1

/* The hot objects of one file name. */
struct namesakes {
	struct {
		const char *name; /* pooled */
	} key;
	size_t count, met;
};

typedef TABLE(struct namesakes) namesake_table;

static struct namesakes *namesakes_of(namesake_table *table, struct string_pool *names,
				      const struct object *object)
{
	const char *name = path_name(object_path(object));
	struct namesakes wanted = { .key.name = string_pool_add(names, name) };

	return table_get(table, &wanted.key);
}

/* perf's names for the kernel's code are in brackets, which a shell would expand. */
static char *stem_of(const struct object *object)
{
	const char *name = path_name(object_path(object));

	if (object->kind == OBJECT_MODULE && name[0] == '[')
		return path_format("%.*s.ko", (int)strcspn(name + 1, "]"), name + 1);
	return memory_strdup(object->kind == OBJECT_KERNEL ? "vmlinux" : name);
}

/* Objects of one name are told apart by build ID, or else by their rank. */
static char *output_path(const struct job *job, const struct namesakes *namesakes)
{
	const struct counts *counts = job->counts;
	const struct build_id *id = &counts->objects.items[job->object].key.build_id;
	const char *dir = job->request->output_dir;
	const char *suffix = job->format->suffix;
	char *stem __free = stem_of(&counts->objects.items[job->object]);

	if (namesakes->count == 1)
		return path_format("%s/%s%s", dir, stem, suffix);
	return id->size ? path_format("%s/%s-%s%s", dir, stem, build_id_text(id).hex, suffix) :
			  path_format("%s/%s-%zu%s", dir, stem, namesakes->met, suffix);
}

static struct error *add_output(struct job *job, const struct namesakes *namesakes)
{
	char *path __free = output_path(job, namesakes);

	return output_init(&job->output, path);
}

struct error *output_dir_build(struct job *dir_job, job_vector *jobs)
{
	const struct counts *counts = dir_job->counts;
	double limit = dir_job->request->view.report.percent_limit;
	u64_vector hot __vector = {};
	struct string_pool names __cleanup(string_pool_deinit) = {};
	namesake_table by_name __table = {};
	size_t before = jobs->count;
	struct error *err;

	if (limit < 0)
		limit = HOT_PERCENT;
	if ((err = job_choose_events(dir_job)))
		return err;
	object_list_hot(&dir_job->profiled, dir_job->request->kernel, limit, &hot);
	vector_for_each(object, &hot)
		namesakes_of(&by_name, &names, &counts->objects.items[*object])->count++;
	vector_for_each(object, &hot) {
		struct namesakes *namesakes =
			namesakes_of(&by_name, &names, &counts->objects.items[*object]);
		struct job *job = job_add(jobs, dir_job->request, counts, dir_job->catalog);

		namesakes->met++;
		job->dir_job = dir_job;
		job->object = *object;
		if (!(err = job_build(job))) {
			if ((err = add_output(job, namesakes)))
				return err;
			continue;
		}
		message_warning("no profile of %s: %s",
				object_path(&counts->objects.items[*object]), err->text);
		error_destroy(err);
		job_destroy(jobs->items[--jobs->count]);
	}
	if (jobs->count > before)
		return NULL;
	return error_failure("no object with %g%% of the samples gives a profile for %s; %s", limit,
			     dir_job->request->output_dir,
			     hot.count ? "the warnings say why" : "lower --percent-limit");
}
