// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/collect/collector.h>

#include "bolt_job.h"

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+,./-"

unsigned int bolt_job_needs(const struct request *request, const struct event *event)
{
	if (event->traits & EVENT_BRANCH_STACK && !request->symbolizer.leading_ip_only)
		return NEED_BRANCHES;
	return NEED_IPS | skid_needs(&request->skid, event);
}

struct error *bolt_job_build(struct job *job, struct counts *counts, struct catalog *catalog)
{
	struct bolt_profile *profile = &job->models.bolt;
	bool by_branches;
	struct error *err;

	if ((err = job_uses_branches(job, &by_branches)) ||
	    (err = job_find_binary(job, counts, catalog, by_branches)))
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

void bolt_job_advise(const struct job *job, struct buffer *out)
{
	const char *path = job->output.kind == OUTPUT_STANDARD ? "FILE" : job->output.name;

	buffer_add_string(out, "\nnext: perf2bolt");
	add_path(out, binary_path(job->profiled.binary), "");
	buffer_printf(out, " --pa%s -p", job->models.bolt.samples.count ? " -ba" : "");
	add_path(out, path, "");
	buffer_add_string(out, " -o");
	add_path(out, path, ".fdata");
}
