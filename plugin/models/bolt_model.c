// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/models/bolt_model.h>
#include <profgen/models/job.h>

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+,./-"

static unsigned int needs(const struct request *request, const struct event *event)
{
	if (event->traits & EVENT_BRANCH_STACK && !request->symbolizer.leading_ip_only)
		return NEED_BRANCHES;
	return NEED_IPS | skid_needs(&request->skid, event);
}

static struct error *build(struct job *job, void *data)
{
	struct bolt_profile *profile = data;
	bool by_branches;
	struct error *err = job_find_binary(job, &by_branches);

	if (err)
		return err;
	if (by_branches)
		err = bolt_profile_from_branches(profile, &job->profiled, &job->account);
	else
		err = bolt_profile_from_ips(profile, &job->profiled, &job->account);
	if (err)
		return err;

	const struct binary *binary = job->profiled.binary;
	size_t count = profile->branches.count + profile->samples.count;

	if (!count)
		return job_empty_error(job, "no sample could be used; record for longer");
	if (!elf_file_section(binary->image.executable, ".symtab"))
		message_warning(
			"%s is stripped, and BOLT needs the symbols; give --binary the file as it was linked",
			binary_path(binary));
	buffer_printf(&job->description, "%s profile of %s, %zu %s%s",
		      by_branches ? "branch" : "sample", binary_path(binary), count,
		      by_branches ? "branch" : "address", count == 1 ? "" : "es");
	return NULL;
}

/* As one word for the shell, that no program takes for an option or a file of options. */
static void add_path(struct buffer *out, const char *path, const char *suffix)
{
	const char *quote = path[strspn(path, SHELL_SAFE)] ? "'" : "";

	buffer_printf(out, " %s%s", quote, *path == '-' || *path == '@' ? "./" : "");
	for (; *path; path++)
		if (*path == '\'')
			buffer_add_string(out, "'\\''");
		else
			buffer_add(out, path, 1);
	buffer_printf(out, "%s%s", suffix, quote);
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
	.options = OPTIONS_SKID | OPTIONS_ONE_BINARY,
	.needs = needs,
	.build = build,
	.deinit = deinit,
	.advise = advise,
};
