// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/jobs/object_choice.h>
#include <profgen/symbols/object_match.h>

#define LISTED_OBJECTS 10
/* Shells and launchers take a few samples too; the program has this share of all programs'. */
#define CLEAR_PERCENT 90
#define MINOR_PERCENT 10

struct ranked_object {
	const struct object *object;
	u32 number;
	u64 hits;
	bool sampled;
};

struct object_ranking {
	VECTOR(struct ranked_object) candidates; /* every object, the most sampled first */
	u64 hits;
	struct buffer list;
};

static void ranking_deinit(struct object_ranking *ranking)
{
	vector_deinit(&ranking->candidates);
	buffer_deinit(&ranking->list);
}

static int candidate_order(const void *left, const void *right)
{
	const struct ranked_object *a = left, *b = right;

	return first_of(compare(b->hits, a->hits),
			strcmp(object_path(a->object), object_path(b->object)),
			memcmp(&a->object->key.build_id, &b->object->key.build_id,
			       sizeof(struct build_id)));
}

static void ranking_init(struct object_ranking *ranking, const struct profiled_binary *profiled,
			 bool by_branches)
{
	size_t count = profiled->counts->objects.count;

	ranking->candidates.items = memory_calloc(count, sizeof(struct ranked_object));
	ranking->candidates.count = count;
	for (size_t i = 0; i < count; i++)
		ranking->candidates.items[i] =
			(struct ranked_object){ .object = &profiled->counts->objects.items[i],
						.number = i };
	vector_for_each(event, profiled->events) {
		table_for_each(share, &(*event)->shares) {
			struct ranked_object *candidate =
				&ranking->candidates.items[share->key.object];

			candidate->hits += share->hits;
			candidate->sampled |= share->hits || (by_branches && share->branch_stacks);
			ranking->hits += share->hits;
		}
	}
	vector_sort(&ranking->candidates, candidate_order);
}

static const char *ranking_list(struct object_ranking *ranking)
{
	size_t listed = 0;

	vector_for_each(candidate, &ranking->candidates)
		if (candidate->sampled && listed++ < LISTED_OBJECTS)
			buffer_printf(&ranking->list, "\n%5.1f%%  %s",
				      percent(candidate->hits, ranking->hits),
				      object_path(candidate->object));
	if (listed > LISTED_OBJECTS)
		buffer_printf(&ranking->list, "\nand %zu more", listed - LISTED_OBJECTS);
	return buffer_text(&ranking->list);
}

static struct error *choose_named(struct profiled_binary *profiled, struct object_ranking *ranking,
				  const char *path)
{
	const struct elf_file *file = profiled->binary ? profiled->binary->image.executable : NULL;
	const struct object *object = NULL;
	enum match best = MATCH_NONE;

	vector_for_each(candidate, &ranking->candidates) {
		enum match match = object_match(profiled->counts, candidate->object, path, file);

		if (match > best) {
			best = match;
			object = candidate->object;
			profiled->objects.count = 0;
		}
		if (match == best && match > MATCH_OTHER_BUILD && candidate->sampled)
			vector_push(&profiled->objects, (u64)candidate->number);
	}
	if (best == MATCH_OTHER_BUILD)
		return object_rebuilt_error(object, file);
	if (!object || !profiled->objects.count)
		return error_failure(
			"%s %s; give --binary one of the objects that have samples:%s", path,
			file ? "has no samples" :
			       "does not exist, and the recording has no samples of that name",
			ranking_list(ranking));
	if (profiled->objects.count > 1 &&
	    (best == MATCH_NAME || (best == MATCH_PATH && object->key.build_id.size)))
		return error_failure(
			"several recorded objects could be %s, and no build ID says which; give --binary the very file, "
			"by its recorded path:%s",
			path, ranking_list(ranking));
	if (object->in_kernel && !object->key.build_id.size)
		message_doubt(
			"the recording has no build ID for %s, so %s may be another build; use perf profgen record or perf record --buildid-mmap",
			object_path(object), path);
	if (file && !file->build_id.size && object->key.build_id.size)
		message_doubt(
			"%s has no build ID, but the %s that ran had %s; it may be another build",
			path, object_path(object), build_id_text(&object->key.build_id).hex);
	return NULL;
}

static bool is_program(const struct object *object)
{
	struct elf_file *file = elf_file_try(object_path(object), &(struct build_id){});
	bool program = file ? elf_file_is_program(file) : !object_looks_like_library(object);

	elf_file_close(file);
	return program;
}

static struct error *choose_program(struct profiled_binary *profiled,
				    struct object_ranking *ranking)
{
	const struct ranked_object *first = NULL;
	u64 hits = 0;
	size_t programs = 0;

	vector_for_each(candidate, &ranking->candidates) {
		if (!candidate->sampled || candidate->object->kind != OBJECT_FILE ||
		    !is_program(candidate->object))
			continue;
		first = first ?: candidate;
		hits += candidate->hits;
		programs++;
	}
	if (!first)
		return error_failure(
			"no sample is in a program's own code; give --binary one of these, or use --output-dir:%s",
			ranking_list(ranking));
	if (programs > 1 && percent(first->hits, hits) < CLEAR_PERCENT)
		return error_failure(
			"it is unclear which program to profile; give --binary one of these:%s",
			ranking_list(ranking));
	if (percent(first->hits, ranking->hits) < MINOR_PERCENT)
		message_warning("few of the samples are in %s; for another object, use --binary:%s",
				object_path(first->object), ranking_list(ranking));
	vector_push(&profiled->objects, (u64)first->number);
	return NULL;
}

static struct error *choose_kernel(struct profiled_binary *profiled, struct object_ranking *ranking)
{
	vector_for_each(candidate, &ranking->candidates) {
		if (candidate->sampled && candidate->object->kind == OBJECT_KERNEL) {
			vector_push(&profiled->objects, (u64)candidate->number);
			return NULL;
		}
	}
	return error_failure(
		"the kernel has no samples; record as root, with an event that ends in :k, or give --binary one of these:%s",
		ranking_list(ranking));
}

/* Samples in the kernel are of no use unless the recording says where it lay. */
static struct error *check_kernel_placed(const struct object_ranking *ranking)
{
	bool unplaced = false;

	vector_for_each(candidate, &ranking->candidates) {
		const struct object *object = candidate->object;

		if (object->kind == OBJECT_KERNEL)
			return NULL;
		unplaced |= candidate->hits && object->in_kernel &&
			    object->kind == OBJECT_ANONYMOUS && object_path(object)[0] == '[';
	}
	if (!unplaced)
		return NULL;
	return error_failure(
		"there are samples in the kernel, but no mapping says where it was loaded; record as root, "
		"with kernel.kptr_restrict below 2, and give a stream to perf profgen rather than to perf script");
}

/* The user has the new build in mind, and would not know the name of the copy. */
static void warn_if_rebuilt(const struct profiled_binary *profiled, const struct object *object)
{
	struct elf_file *now = object->kind == OBJECT_FILE ?
				       elf_file_try(object_path(object), &(struct build_id){}) :
				       NULL;

	if (now && object_match(profiled->counts, object, now->path, now) == MATCH_OTHER_BUILD)
		message_warning(
			"%s was rebuilt after the recording, so the build that ran is read from %s; to profile the new one, record again",
			object_path(object), binary_path(profiled->binary));
	elf_file_close(now);
}

/* As in a rolling deploy. In the account, their samples are only "in other objects". */
static void warn_of_other_builds(const struct profiled_binary *profiled,
				 const struct object_ranking *ranking)
{
	const struct object *chosen = &profiled->counts->objects.items[profiled->objects.items[0]];
	size_t listed = 0;

	vector_for_each(candidate, &ranking->candidates) {
		const struct object *object = candidate->object;

		if (candidate->hits && !profiled_holds(profiled, place_of(candidate->number, 0)) &&
		    (objects_share_name(chosen, object) ||
		     build_id_equal(&chosen->key.build_id, &object->key.build_id)) &&
		    listed++ < LISTED_OBJECTS)
			message_doubt(
				"%.1f%% of the samples are in another build, %s (build ID %s), and are left out; "
				"name that build with --binary for a profile of its own",
				percent(candidate->hits, ranking->hits), object_path(object),
				object->key.build_id.size ?
					build_id_text(&object->key.build_id).hex :
					"not recorded");
	}
}

struct error *object_choose(struct profiled_binary *profiled, struct catalog *catalog,
			    const char *path, const char *debug_path, bool kernel, bool by_branches)
{
	struct object_ranking ranking __cleanup(ranking_deinit) = {};
	struct error *err;

	ranking_init(&ranking, profiled, by_branches);
	if ((profiled->binary ? profiled->binary->image.kind == IMAGE_KERNEL : kernel) &&
	    (err = check_kernel_placed(&ranking)))
		return err;
	if (path)
		err = choose_named(profiled, &ranking, path);
	else
		err = (kernel ? choose_kernel : choose_program)(profiled, &ranking);

	if (err)
		return err;
	warn_of_other_builds(profiled, &ranking);
	if (profiled->binary)
		return NULL;
	if ((err = catalog_require(catalog, profiled->counts, profiled->objects.items[0],
				   debug_path, &profiled->binary)))
		return err;
	warn_if_rebuilt(profiled, &profiled->counts->objects.items[profiled->objects.items[0]]);
	return NULL;
}

static bool is_listed(const struct object *object, bool kernel)
{
	return kernel ? object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE :
			object->kind == OBJECT_FILE;
}

void object_list_hot(const struct profiled_binary *profiled, bool kernel, double least,
		     u64_vector *objects)
{
	struct object_ranking ranking __cleanup(ranking_deinit) = {};

	ranking_init(&ranking, profiled, false);
	vector_for_each(candidate, &ranking.candidates)
		if (candidate->sampled && is_listed(candidate->object, kernel) &&
		    percent(candidate->hits, ranking.hits) >= least)
			vector_push(objects, (u64)candidate->number);
}
