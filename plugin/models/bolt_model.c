// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/base/shell_word.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/jobs/job.h>
#include <profgen/models/bolt_model.h>

#include "bolt_from_graph.h"
#include "graph_input.h"

#define FIRST_BOLT_WITH_TRACES 22

enum bolt_form {
	RECORDED_BRANCHES,
	RECORDED_SAMPLES,
	GRAPH_AS_BRANCHES,
	GRAPH_AS_SAMPLES,
};

static unsigned int needs(const struct request *request, const struct event *event)
{
	if (request->symbolizer.leading_ip_only)
		return request_needs_for_hits(request, event);
	return graph_input_needs(request, event);
}

static bool is_stripped(const struct binary *binary)
{
	return !elf_file_section(binary->image.executable, ".symtab");
}

/* Other events, such as misses, are written where they occurred, with no estimate. */
static bool measures_execution(const struct job *job)
{
	vector_for_each(event, &job->events)
		if (!event_measures_execution(&job->request->skid, *event))
			return false;
	return true;
}

static bool can_estimate(const struct profiled_binary *profiled)
{
	struct code *code = binary_code_or_bytes(profiled->binary);

	if (!code_is_decodable(code) || is_stripped(profiled->binary))
		return false;
	vector_for_each(hit, &profiled->own->hits)
		if (code_at(code, profiled_address(profiled, hit->ip)))
			return true;
	return false;
}

static enum bolt_form choose_form(const struct job *job)
{
	if (job->input == INPUT_STACKS)
		return RECORDED_BRANCHES;
	if (job->input == INPUT_SINGLE_BRANCHES)
		return GRAPH_AS_BRANCHES;
	if (job->request->symbolizer.leading_ip_only || !measures_execution(job) ||
	    !can_estimate(&job->profiled))
		return RECORDED_SAMPLES;
	return job->request->estimate_edges ? GRAPH_AS_BRANCHES : GRAPH_AS_SAMPLES;
}

static struct error *fill_from_graph(struct bolt_profile *profile, struct job *job,
				     enum bolt_form form)
{
	struct weighted_graph graph __cleanup(weighted_graph_deinit) = {};
	struct error *err = graph_input_fill(&graph, job);

	if (err)
		return err;
	if (form == GRAPH_AS_BRANCHES)
		bolt_branches_from_graph(profile, &graph);
	else
		bolt_samples_from_graph(profile, &graph);
	return NULL;
}

/* With -enable-bat, BOLT leaves a table by which perf2bolt finds the addresses of its input. */
static struct error *check(const struct request *request __unused, struct binary *binary)
{
	const struct elf_file *file = binary->image.executable;

	if (!is_bolt_output(file) || elf_file_section(file, ".note.bolt_bat"))
		return NULL;
	return error_failure(
		"BOLT rewrote %s without -enable-bat, so perf2bolt refuses it; record the file as it was linked, or one that llvm-bolt wrote with -enable-bat",
		file->path);
}

/*
 * In a rewritten binary, BOLT needs the branch before a run to count the edge after a call.
 * Elsewhere traces give it nothing more, so by default we write what every BOLT reads.
 */
static bool wants_traces(const struct job *job)
{
	u64 version = job->request->bolt_version;

	return version ? version >= FIRST_BOLT_WITH_TRACES :
			 is_bolt_output(job->profiled.binary->image.executable);
}

static struct error *build(struct job *job, void *data)
{
	struct bolt_profile *profile = data;
	struct error *err = job_find_binary(job) ?: check(job->request, job->profiled.binary);

	if (err)
		return err;

	enum bolt_form form = choose_form(job);

	profile->wants_traces = wants_traces(job);
	if (form == RECORDED_BRANCHES)
		bolt_profile_from_branches(profile, &job->profiled, &job->account);
	else if (form == RECORDED_SAMPLES)
		bolt_profile_from_ips(profile, &job->profiled, &job->account);
	else if ((err = fill_from_graph(profile, job, form)))
		return err;

	const struct binary *binary = job->profiled.binary;
	size_t count = (profile->traces.count ?: profile->branches.count) + profile->samples.count;

	if (!count)
		return job_empty_error(job, "no sample could be used; record for longer");
	if (is_stripped(binary))
		message_warning(
			"%s is stripped, and BOLT needs the symbols; give --binary the file as it was linked",
			binary_path(binary));
	if (profile->samples.count)
		account_note(&job->account,
			     "perf2bolt 22 reads a profile of samples, but 19 and earlier do not");
	if (profile->traces.count && !job->request->bolt_version)
		account_note(&job->account,
			     "this needs perf2bolt 22; for an older one, add --bolt-version=19");
	buffer_printf(&job->description, "%s%s profile of %s, %zu %s%s",
		      form == GRAPH_AS_BRANCHES || form == GRAPH_AS_SAMPLES ? "estimated " : "",
		      profile->samples.count ? "sample" : "branch", binary_path(binary), count,
		      profile->samples.count ? "address" : "branch", count == 1 ? "" : "es");
	return NULL;
}

/* As one word for the shell, that no program takes for an option or a file of options. */
static void add_path(struct buffer *out, const char *path, const char *suffix)
{
	char *word __free =
		path_format("%s%s%s", *path == '-' || *path == '@' ? "./" : "", path, suffix);

	shell_word_add(out, word);
}

static void advise(const struct job *job, struct buffer *out)
{
	const struct bolt_profile *profile = job->profile;
	const char *path = job->output.kind == OUTPUT_STANDARD ? "FILE" : job->output.name;

	buffer_add_string(out, "\nnext: perf2bolt");
	add_path(out, binary_path(job->profiled.binary), "");
	buffer_printf(out, " --pa%s -p", profile->samples.count ? " -ba" : "");
	add_path(out, path, "");
	buffer_add_string(out, " -o");
	add_path(out, path, ".fdata");
}

static void deinit(void *profile)
{
	bolt_profile_deinit(profile);
}

const struct model bolt_model = {
	.size = sizeof(struct bolt_profile),
	.options = OPTIONS_SKID | OPTIONS_ONE_BINARY | OPTIONS_BOLT,
	.needs = needs,
	.check = check,
	.build = build,
	.deinit = deinit,
	.advise = advise,
};
