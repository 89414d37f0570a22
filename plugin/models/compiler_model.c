// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/address/range_fit.h>
#include <profgen/address/raw_reader.h>
#include <profgen/base/message.h>
#include <profgen/flow/estimate.h>
#include <profgen/models/compiler_model.h>
#include <profgen/source/compiler_choice.h>

#include "chain_account.h"
#include "context_choice.h"
#include "graph_input.h"
#include "sufficiency.h"
#include "symbolizer.h"

#define WORRYING_PERCENT 25
/* A unit that has only compiler-made functions looks bare too, but hardly runs. */
#define WORRYING_BARE_PERCENT 1

static unsigned int needs(const struct request *request, const struct event *event)
{
	if (request->symbolizer.leading_ip_only)
		return request_needs_for_hits(request, event);
	if (!(event->traits & EVENT_BRANCH_STACK))
		return graph_input_needs(request, event);
	return NEED_BRANCHES | (request->sample_period ? NEED_BRANCH_DEPTH : 0) |
	       (contexts_wanted(request, event) ? NEED_CONTEXTS : 0);
}

/* The debug info can be read while the code is decoded. */
static void expect_addresses(const struct job *job)
{
	const struct profiled_binary *profiled = &job->profiled;
	u64_vector addresses __vector = {};

	if (!job->format->model->debug_info || correlates_by_probes(job))
		return;
	vector_for_each(branch, &profiled->own->branches)
		vector_push(&addresses, profiled_address(profiled, (*branch)->key.target));
	vector_for_each(hit, &profiled->own->hits)
		vector_push(&addresses, profiled_address(profiled, hit->ip));
	binary_expect(profiled->binary, &addresses);
}

static void anticipate(struct job *job, void *data)
{
	struct compiler_profile *profile = data;

	vector_for_each(event, &job->counts->events)
		if (job->profiled.binary && request_needs(job->request, *event) & NEED_BRANCHES &&
		    !correlates_by_probes(job))
			early_branches_send(&profile->early, *event, job->counts,
					    job->profiled.binary);
}

static struct error *raw_from_samples(struct job *job, struct compiler_profile *profile)
{
	struct weighted_graph graph __cleanup(weighted_graph_deinit) = {};
	u64 period = job->request->sample_period;
	struct error *err = job_find_binary(job);

	if (err)
		return err;
	expect_addresses(job);
	if (job->input == INPUT_STACKS)
		return raw_profile_from_branches(&profile->raw, &job->profiled, period,
						 &job->account);
	if (job->request->symbolizer.leading_ip_only) {
		raw_profile_from_ips(&profile->raw, &job->profiled, period ?: 1, &job->account);
		return NULL;
	}
	if ((err = graph_input_fill(&graph, job)))
		return err;
	profile->estimate_scale = ESTIMATE_SCALE * (graph.by_timer ? TIMER_DETAIL : 1);
	raw_profile_from_graph(&profile->raw, &graph, period ?: 1);
	return NULL;
}

static u64 raw_base(const struct job *job)
{
	const struct image *image = &job->profiled.binary->image;

	if (!job->request->use_offset)
		return 0;
	return job->request->use_first_loadable_segment_as_base ? image->load_start : image->base;
}

/* An unsymbolized profile has no build ID. As in llvm-profgen, misfitting ranges count too. */
static void check_fit(const struct job *job, const struct compiler_profile *profile)
{
	struct code *code = binary_code_or_bytes(job->profiled.binary);
	u64 bad = 0, all = 0;

	table_for_each(range, &profile->raw.ranges) {
		accumulate(&all, range->count);
		if (!code_at(code, range->key.from) ||
		    range_fit_judge(code, range->key.from, range->key.to) != RANGE_SOUND)
			accumulate(&bad, range->count);
	}
	range_fit_warn(
		job->profiled.binary, bad, all,
		", and are --use-offset and --use-first-loadable-segment-as-base as when the file was written");
}

static struct error *find_raw(struct job *job, struct compiler_profile *profile)
{
	const char *path = job->request->unsymbolized_profile;
	struct error *err = path ? NULL : raw_from_samples(job, profile);

	if (err)
		return err;
	profile->raw_base = raw_base(job);
	if (path && (err = raw_text_read(path, profile->raw_base, &profile->raw, &profile->contexts,
					 &profile->source.strings)))
		return err;
	if (path)
		check_fit(job, profile);
	if (raw_profile_is_empty(&profile->raw))
		return job_empty_error(job, path ? "the unsymbolized profile has no counts" :
						   "no sample could be used; record for longer");
	if (!profile->raw.ranges.count && !path)
		return job_empty_error(
			job,
			"no branch stack has two neighbouring branches in it; record for longer");
	return NULL;
}

static bool has_counts(const struct source_profile *profile)
{
	vector_for_each(function, &profile->functions)
		if ((*function)->total || (*function)->head)
			return true;
	return false;
}

/* Counts that were weighed by period no longer tell how many samples they had. */
static struct error *count_unlocated(const struct profiled_binary *profiled, u64 *samples)
{
	struct debug_info *info;
	struct position position;
	struct code *code = binary_code_or_bytes(profiled->binary);
	struct error *err;

	*samples = 0;
	if ((err = binary_debug_info(profiled->binary, &info)))
		return err;
	vector_for_each(hit, &profiled->own->hits) {
		u64 address = profiled_address(profiled, hit->ip);

		if (!code_at(code, address))
			continue;
		if ((err = debug_info_locate(info, address, &position)))
			return err;
		accumulate(samples, position.scope ? 0 : hit->samples);
	}
	return NULL;
}

struct advice {
	const char *declarations, *probes, *namesakes;
};

static const struct advice *advice_for(const struct job *job,
				       const struct compiler_profile *profile)
{
	static const struct advice clang = {
		"-g, or with both -gline-tables-only and -fdebug-info-for-profiling",
		"build all of it with -fpseudo-probe-for-profiling",
		"build with -funique-internal-linkage-names"
	};
	static const struct advice rustc = { "-g (cargo: debug = 2)", "add --use-dwarf-correlation",
					     "rename all but one" };
	static const struct advice gcc = { "-g", NULL, "rename all but one" };

	if (profile->gcc_version)
		return &gcc;
	return compiler_is_rustc(&profile->raw, job->profiled.binary) ? &rustc : &clang;
}

static struct error *account_for_coverage(struct job *job, const struct compiler_profile *profile,
					  struct coverage *coverage)
{
	const struct request *request = job->request;
	bool by_probes = profile->source.by_probes;
	const char *lacking = by_probes ? "pseudo probes" : "debug info";
	double lost = percent(coverage->unlocated,
			      saturating_add(coverage->located, coverage->unlocated));
	double bare = percent(coverage->bare, coverage->located);

	if (request->symbolizer.leading_ip_only && !request->unsymbolized_profile) {
		u64 samples = coverage->unlocated / (request->sample_period ?: 1);
		struct error *err;

		if (job->profiled.own->sample_weight > 0 &&
		    (err = count_unlocated(&job->profiled, &samples)))
			return err;
		account_drop(&job->account, samples, "in code without debug info");
	} else if (coverage->unlocated) {
		account_note(&job->account,
			     "%.1f%% of the instructions that ran have no %s, and are left out",
			     lost, lacking);
	}
	if (coverage->located && lost > WORRYING_PERCENT)
		message_doubt("%.0f%% of the counts in %s are in code without %s; %s", lost,
			      binary_path(job->profiled.binary), lacking,
			      by_probes ? advice_for(job, profile)->probes :
					  "build all of it with -g");
	if (bare >= WORRYING_BARE_PERCENT)
		message_doubt(
			"%.0f%% of the counts in %s are in code with only line tables%s; build it with %s",
			bare, binary_path(job->profiled.binary),
			by_probes ? " or no debug info, whose size the pre-inliner cannot tell" :
				    ", which the compiler cannot match to the profile",
			advice_for(job, profile)->declarations);
	if (coverage->unread.count && profile->gcc_version >= 16)
		message_warning(
			"GCC %u cannot match the counts of functions with target_clones, such as %s, and would take them for cold; rebuild with -fprofile-partial-training",
			profile->gcc_version, coverage->unread.items[0]);
	else if (coverage->unread.count)
		account_note(
			&job->account,
			"GCC %u would misread the counts of %zu function%s, such as %s, and is left to guess them; GCC 16 reads them",
			profile->gcc_version, coverage->unread.count,
			plural(coverage->unread.count), coverage->unread.items[0]);
	if (coverage->namesakes.bytes.count)
		account_note(&job->account,
			     "the compiler cannot tell functions of one name apart: %s; %s",
			     buffer_text(&coverage->namesakes),
			     advice_for(job, profile)->namesakes);
	return NULL;
}

static struct error *not_by_gcc(const struct binary *binary)
{
	return error_failure(
		"the debug info of %s does not name GCC %d to %d for the code that runs; build it with gcc -g, or say with --gcc-version which GCC will read the profile",
		binary_path(binary), OLDEST_GCC, NEWEST_GCC);
}

static struct error *probes_take_no_hits(const struct binary *binary)
{
	return error_failure(
		"%s has pseudo probes, which count blocks and cannot take single hits; add --use-dwarf-correlation for a profile by line",
		binary_path(binary));
}

static struct error *choose_compiler(struct job *job, struct compiler_profile *profile)
{
	const char *path = binary_path(job->profiled.binary);
	unsigned int version = job->request->gcc_version;
	struct error *err;

	if (!job->format->gcc && !job->format->for_gcc)
		return NULL;
	if (!version && (err = compiler_choose(&profile->raw, job->profiled.binary, &version)))
		return err;
	if (job->format->gcc)
		job->format = version ? job->format->gcc : job->format->llvm;
	if (!job->format->for_gcc)
		return NULL;
	if (!version)
		return not_by_gcc(job->profiled.binary);
	if (version < OLDEST_GCC || version > NEWEST_GCC)
		return error_failure(
			"%s was built by GCC %u, and we know the formats of GCC %d to %d; choose one with --gcc-version",
			path, version, OLDEST_GCC, NEWEST_GCC);
	profile->gcc_version = version;
	if (version >= 16)
		account_note(
			&job->account,
			"GCC %u takes a function without samples for one that never runs, unless given -fprofile-partial-training",
			version);
	return NULL;
}

/* Given LLVM's format, GCC would only complain of a magic number, and name no way out. */
static struct error *check_reader(struct job *job, const struct compiler_profile *profile)
{
	unsigned int version;

	if (!job->request->format_guessed || job->format->for_gcc || profile->source.by_probes)
		return NULL;

	struct error *err = compiler_choose(&profile->raw, job->profiled.binary, &version);

	if (!err && version)
		account_note(
			&job->account,
			"GCC built this code, but only LLVM reads this format; for GCC, name the output NAME.afdo or add --format=gcc");
	return err;
}

static struct error *symbolize_raw(struct job *job, struct compiler_profile *profile)
{
	const struct request *request = job->request;
	struct binary *binary = job->profiled.binary;
	const struct source_policy *policy = profile->gcc_version ?
						     source_policy_gcc(profile->gcc_version) :
						     source_policy_llvm(&binary->image);
	struct coverage coverage;
	struct error *err;

	if (request->symbolizer.use_md5 && !job->format->hashes_names)
		message_warning("the %s format ignores --use-md5, which is for --format=extbinary",
				job->format->name);
	if (correlates_by_probes(job))
		policy = NULL;
	if (!policy && request->symbolizer.leading_ip_only)
		return probes_take_no_hits(binary);
	err = symbolize(&profile->raw, &profile->contexts, binary, policy, &request->symbolizer,
			&profile->source, &coverage);
	if (!err)
		err = account_for_coverage(job, profile, &coverage);
	buffer_deinit(&coverage.namesakes);
	vector_deinit(&coverage.unread);
	if (err)
		return err;
	if (!policy && !has_counts(&profile->source))
		return job_empty_error(
			job,
			"no pseudo probe lies in the sampled code; build it with -fpseudo-probe-for-profiling, or add --use-dwarf-correlation");
	if (!has_counts(&profile->source))
		return job_empty_error(
			job,
			request->unsymbolized_profile ?
				"no address lies in a function with debug info; check --binary and --use-offset" :
				"the sampled code has no debug info, or the samples have no weight; build it with -g, and check --sample-period");
	if ((err = check_reader(job, profile)))
		return err;
	sufficiency_judge_source(job, &profile->source, profile->estimate_scale);
	return NULL;
}

/* All that comes before symbolization. */
static struct error *gather(struct job *job, struct compiler_profile *profile)
{
	struct error *err =
		first_of(find_raw(job, profile), choose_compiler(job, profile),
			 (job->request->unsymbolized_profile ? contexts_check : contexts_gather)(
				 job, &profile->contexts));

	if (err)
		return err;
	if (profile->contexts.count)
		vector_for_each(event, &job->events)
			chain_account(*event, &job->account);
	buffer_printf(&job->description, "%s profile of %s, ",
		      job->request->symbolizer.leading_ip_only ? "leading-IP" :
		      profile->estimate_scale > 0	       ? "estimated execution" :
		      profile->contexts.count		       ? "context-sensitive" :
								 "execution",
		      binary_path(job->profiled.binary));
	if (profile->gcc_version)
		buffer_printf(&job->description, "for GCC %u, ", profile->gcc_version);
	return NULL;
}

static struct error *build_raw(struct job *job, void *data)
{
	struct compiler_profile *profile = data;
	struct error *err = gather(job, profile);

	buffer_printf(&job->description, "%zu range%s", profile->raw.ranges.count,
		      plural(profile->raw.ranges.count));
	return err;
}

static struct error *build_source(struct job *job, void *data)
{
	struct compiler_profile *profile = data;
	const struct source_profile *source = &profile->source;
	struct error *err = gather(job, profile) ?: symbolize_raw(job, profile);

	buffer_printf(&job->description, "%zu %s%s%s", source->functions.count,
		      source->bracketed ? "context" : "function", plural(source->functions.count),
		      source->by_probes ? ", by pseudo probes" : "");
	return err;
}

static struct error *check_binary(const struct request *request, struct binary *binary)
{
	const struct format *format = request->format;
	bool needs_gcc = format->for_gcc && !request->gcc_version;
	struct debug_info *info;

	if (image_probe_file(&binary->image) && !request->use_dwarf_correlation && !format->for_gcc)
		return request->symbolizer.leading_ip_only ? probes_take_no_hits(binary) : NULL;
	/* Reading the DWARF takes time. Where there is none, it gives the error at once. */
	if (!needs_gcc && image_has_dwarf(&binary->image))
		return NULL;

	struct error *err = binary_debug_info(binary, &info);

	return err || !needs_gcc || compiler_may_be_gcc(&info->index) ? err : not_by_gcc(binary);
}

static void deinit(void *data)
{
	struct compiler_profile *profile = data;

	early_branches_deinit(&profile->early);
	raw_profile_deinit(&profile->raw);
	raw_contexts_deinit(&profile->contexts);
	source_profile_deinit(&profile->source);
}

const struct model raw_model = {
	.size = sizeof(struct compiler_profile),
	.options = OPTIONS_SKID | OPTIONS_ONE_BINARY | OPTIONS_COMPILER,
	.needs = needs,
	.build = build_raw,
	.deinit = deinit,
};

const struct model source_model = {
	.size = sizeof(struct compiler_profile),
	.options = OPTIONS_SKID | OPTIONS_ONE_BINARY | OPTIONS_COMPILER,
	.debug_info = true,
	.needs = needs,
	.check = check_binary,
	.anticipate = anticipate,
	.build = build_source,
	.deinit = deinit,
};
