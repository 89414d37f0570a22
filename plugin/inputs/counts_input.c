// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <time.h>

#include <profgen/base/child.h>
#include <profgen/base/path.h>
#include <profgen/counts/counts_file.h>
#include <profgen/counts/counts_sum.h>
#include <profgen/counts/periods.h>
#include <profgen/inputs/counts_input.h>
#include <profgen/options/option_parser.h>
#include <profgen/runner/script.h>

/* The mean periods of recordings made alike with -F stay closer than this. */
#define OTHER_RATE 1.5

struct error *counts_input_check(const struct options *options, const char *way_out)
{
	vector_for_each(request, &options->requests) {
		if (request->filter || request->field)
			return error_usage(
				"counts hold no fields of tracepoints, so %s cannot apply; %s, or filter with perf record --filter",
				request->filter ? "--filter" : "--weight=FIELD", way_out);
		if (request->view.report.grouping == GROUP_BY_THREAD)
			return error_usage(
				"counts hold the names of threads and not their IDs, so --group-by=thread cannot apply; %s, or give --group-by=command",
				way_out);
	}
	return NULL;
}

static unsigned int needs_of(const void *owner, const struct event *event)
{
	const struct session *session = owner;
	unsigned int needs = 0;

	vector_for_each(request, &session->options->requests)
		needs |= request_needs(request, event);
	return needs;
}

static struct error *check_needs(const struct session *session)
{
	vector_for_each(event, &session->counts.events)
		if (needs_of(session, *event) & NEED_BRANCH_DEPTH)
			return error_usage(
				"--sample-period cannot apply to the branch stacks of %s once they are counts, "
				"as it weighs each by its depth; leave it out, or scale with --weighted-input",
				(*event)->name);
	return NULL;
}

static void compare_rates(struct rates *rates, const struct counts *sum, const struct counts *term,
			  const char *name)
{
	vector_for_each(theirs, &term->events) {
		rates->some_vary |=
			periods_of_samples_vary(&(*theirs)->samples) || (*theirs)->periods_vary;
		vector_for_each(ours, &sum->events)
			if ((*ours)->has_period && (*theirs)->has_period &&
			    !strcmp((*ours)->name, (*theirs)->name) &&
			    (double)max((*ours)->period, (*theirs)->period) >
				    OTHER_RATE * (double)min((*ours)->period, (*theirs)->period))
				rates->apart = rates->apart ?: name;
	}
}

/* A file that is newer than every input cannot be the build that ran, so keep the latest time. */
static void note_time(struct session *session, const char *name)
{
	struct stat status;

	if (stat(name, &status) || !S_ISREG(status.st_mode))
		clock_gettime(CLOCK_REALTIME, &status.st_mtim);
	if (time_is_after(status.st_mtim, session->catalog.recorded_by))
		session->catalog.recorded_by = status.st_mtim;
}

static struct error *add_open(struct session *session, int fd, const char *name, u64 weight,
			      struct rates *rates)
{
	const struct mask mask = { needs_of, session };
	struct counts term __cleanup(counts_deinit);

	counts_init(&term);

	struct error *err =
		counts_file_read(fd, &term) ?: counts_add(&session->counts, &term, weight, mask);

	if (err)
		return error_wrap(err, "%s", name);
	note_time(session, name);
	compare_rates(rates, &session->counts, &term, name);
	return check_needs(session);
}

struct error *counts_input_add(struct session *session, const char *name, u64 weight,
			       struct rates *rates)
{
	int fd __close = path_open_input(name);

	if (fd < 0)
		return error_failure("cannot read %s: %m", name);
	return add_open(session, fd, strcmp(name, "-") ? name : "standard input", weight, rates);
}

static void add_each(string_vector *words, const char *option, const string_vector *values)
{
	vector_for_each(value, values)
		child_add(words, option, *value);
}

/* The command line that counts @name, as @options would have it read. */
static void make_words(const struct options *options, const char *name, string_vector *words)
{
	vector_for_each(request, &options->requests)
		add_each(words, "--binary", &request->binaries);
	child_add(words, "-i", name, "--format=counts", "--output=-", "--quiet",
		  options->strict ? "--strict=1" : "--strict=0");
	if (options->symfs)
		child_add(words, "--symfs", options->symfs);
	add_each(words, "--debug-dir", &options->debug_dirs);
	child_add_words(words, options->perf_arguments.items, options->perf_arguments.count);
}

static struct error *count_recording(const struct options *wanted, const char *name, int output,
				     int *status)
{
	struct options options __cleanup(options_deinit) = {};
	string_vector words __vector = {};

	make_words(wanted, name, &words);

	char *const *argv = (char *const *)words.items;

	return options_parse(&options, (int)words.count, argv) ?:
		       script_run(&options, (int)words.count, argv, NULL, output, status);
}

struct error *counts_input_add_any(struct session *session, const char *name, int *status)
{
	struct rates rates = {};

	if (counts_file_is_at(name)) {
		if (session->options->perf_arguments.count)
			return error_usage(
				"%s is for a recording, and %s holds counts; give it when the counts are made",
				session->options->perf_arguments.items[0], name);
		return counts_input_add(session, name, 1, &rates);
	}

	int fd __close = memfd_create("counts", MFD_CLOEXEC);
	struct error *err = fd < 0 ? error_failure("cannot make a temporary file: %m") :
				     count_recording(session->options, name, fd, status);

	if (err || *status)
		return err;
	lseek(fd, 0, SEEK_SET);
	return add_open(session, fd, name, 1, &rates);
}
