// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include <profgen/base/file_contents.h>
#include <profgen/base/message.h>
#include <profgen/check/binary_outline.h>
#include <profgen/check/profile_reader.h>
#include <profgen/check/staleness.h>
#include <profgen/source/compiler_choice.h>
#include <profgen/symbols/demangle.h>

#include "check.h"

#define MAX_PROFILE_BYTES (4ULL << 30)
#define WORRYING_PERCENT 5

struct profile_check {
	const struct options *options;
	struct catalog catalog;
	struct outline profile, build;
	struct staleness staleness;
	bool is_unguided; /* the build is known to have been made with no profile */
};

static void profile_check_deinit(struct profile_check *check)
{
	vector_deinit(&check->staleness.functions);
	outline_deinit(&check->profile);
	outline_deinit(&check->build);
	catalog_deinit(&check->catalog);
}

static struct error *check_start(const char *path, struct cursor start)
{
	struct error *err = profile_check_start(start);

	return err ? error_wrap(err, "cannot read %s", path) : NULL;
}

static struct error *read_profile(struct outline *outline, const char *path)
{
	struct buffer bytes __buffer = {};
	struct error *err =
		file_contents_read_checked(path, MAX_PROFILE_BYTES, check_start, &bytes);

	if (!err &&
	    (err = profile_read(outline, cursor_over(bytes.bytes.items, bytes.bytes.count))))
		return error_wrap(err, "cannot read %s", path);
	return err;
}

static void print_function(struct profile_check *check, const struct stale_function *function,
			   struct buffer *out)
{
	static const char *const reasons[] = {
		[MISFIT_LINES] = "its lines changed",
		[MISFIT_CHECKSUM] = "its control flow changed",
		[MISFIT_GONE] = "it is gone or renamed",
		[MISFIT_UNDESCRIBED] = "it lacks debug info",
	};

	buffer_printf(out, "%6.1f%%  %5.0f%%  %-24s  ",
		      percent(function->stale_weight, check->staleness.weight),
		      percent(function->stale_weight, function->weight), reasons[function->misfit]);
	if (function->name)
		buffer_add_printable(out, demangle(&check->profile.names, function->name));
	else
		buffer_printf(out, "%" PRIu64, function->guid);
	buffer_add_string(out, "\n");
}

static struct error *print_result(struct profile_check *check, const struct request *request)
{
	const struct staleness *staleness = &check->staleness;
	struct buffer out __buffer = { .has_sink = true, .sink = STDOUT_FILENO };
	size_t listed = min((u64)staleness->functions.count, request->view.top);
	double fit = percent(staleness->weight - staleness->stale_weight, staleness->weight);

	buffer_printf(&out, "%.1f%% of the weight of ", floor(fit * 10) / 10);
	buffer_add_printable(&out, check->options->files.items[0]);
	buffer_add_string(&out, " fits ");
	buffer_add_printable(&out, request->binary);
	buffer_printf(&out, "\n%zu of %zu functions do not fit in full", staleness->functions.count,
		      staleness->profiled);
	if (!check->profile.by_probes)
		buffer_printf(&out, ", and %" PRIu64 " of %" PRIu64 " calls have moved",
			      staleness->stale_calls, staleness->calls);
	buffer_add_string(
		&out, listed ? "\n\n Of all  Of own  Why                       Function\n" : "\n");
	for (size_t i = 0; i < listed; i++)
		print_function(check, &staleness->functions.items[i], &out);
	return buffer_finish(&out);
}

/* Functions with too little debug info may well be unchanged, so they must not count as stale. */
static struct error *check_described(const struct profile_check *check, const char *binary)
{
	double share = percent(check->staleness.undescribed_weight, check->staleness.weight);

	if (share <= WORRYING_PERCENT && (!share || check->build.points.count))
		return NULL;
	return error_failure(
		"%s cannot be checked: functions of the profile have only line tables there, or no debug info; "
		"build them with -g, or with both -gline-tables-only and -fdebug-info-for-profiling (cargo: debug = 1)",
		binary);
}

static struct error *compare_outlines(struct profile_check *check, const struct request *request)
{
	const char *path = check->options->files.items[0];
	struct binary *binary;
	struct error *err;

	check->catalog.debug_dirs = &check->options->debug_dirs;
	if ((err = read_profile(&check->profile, path)) ||
	    (err = catalog_add(&check->catalog, request->binary, request->debug_binary, &binary)))
		return err;
	binary->image.package = request->dwp;
	if (check->profile.functions.count && !check->profile.by_probes &&
	    !check->profile.for_gcc && image_probe_file(&binary->image))
		message_doubt(
			"%s has pseudo probes, and a build with them takes no profile by line; record it anew",
			request->binary);
	if ((err = binary_outline(&check->build, binary, &check->profile)))
		return err;

	const struct debug_info *info = binary_debug_info_if_any(binary);

	check->is_unguided = info && compiler_had_no_profile(&info->index);
	staleness_find(&check->staleness, &check->profile, &check->build);
	if (!check->staleness.weight)
		return error_failure("%s is empty; make it again", path);
	return check_described(check, request->binary);
}

struct error *check_run(const struct options *options)
{
	struct profile_check check __cleanup(profile_check_deinit) = { .options = options };
	const struct request *request = options->requests.items;
	struct error *err;

	if (options->files.count != 1 || !request->binary)
		return error_usage(
			"check takes one profile and the new build: perf profgen check PROFILE --binary=NEW");
	tasks_limit(options->threads);
	if ((err = compare_outlines(&check, request)) ||
	    (!options->quiet && (err = print_result(&check, request))))
		return err;
	if (check.is_unguided && !options->quiet)
		message_note(
			"%s was built without a profile, so this shows only what would fit; `perf profgen flags PROFILE` prints the flags that use one",
			request->binary);

	double stale = percent(check.staleness.stale_weight, check.staleness.weight);

	if (stale > WORRYING_PERCENT)
		message_doubt(
			"%s is stale: %.0f%% of its weight does not fit %s; record the new build%s",
			options->files.items[0], stale, request->binary,
			check.profile.by_probes || check.profile.for_gcc ?
				"" :
				". With -fpseudo-probe-for-profiling, lines that only move do no harm");
	return options->strict ? message_refuse_doubts("") : NULL;
}
