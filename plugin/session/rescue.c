// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>

#include <profgen/base/path.h>
#include <profgen/base/shell_word.h>
#include <profgen/formats/format.h>
#include <profgen/jobs/job.h>
#include <profgen/options/option_parser.h>
#include <profgen/session/rescue.h>

#define SUFFIX ".counts"

/* Paths and contexts would slow every stream, for profiles that nobody asked for. */
unsigned int rescue_needs(const struct event *event)
{
	return NEED_IPS | NEED_CALLERS | NEED_NAMES |
	       (event->traits & EVENT_BRANCH_STACK ? NEED_BRANCHES : 0);
}

/* Returns the path, or NULL. */
static char *save_in(const char *folder, const struct job *job)
{
	char *path __free = path_format("%s/perf-profgen-XXXXXX" SUFFIX, folder);
	struct memory_hook hook __cleanup(memory_hook_drop) = {};

	memory_hold_failure();

	int fd __close = mkostemps(path, strlen(SUFFIX), O_CLOEXEC);
	struct buffer out __buffer = { .has_sink = true, .sink = fd };

	if (fd >= 0)
		memory_hook_add_path(&hook, path);
	memory_release_failure();
	if (fd < 0)
		return NULL;

	struct error *err = job->format->write(job->profile, &out) ?: buffer_finish(&out);

	if (!err && !fsync(fd))
		return take(path);
	error_destroy(err);
	unlink(path);
	return NULL;
}

/* @names has a blank before and after each. */
static bool is_among(const char *word, const char *names)
{
	const char *name = word + strspn(word, "-");
	char *padded __free = path_format(" %.*s ", (int)strcspn(name, "="), name);

	return strstr(names, padded);
}

/* merge refuses these. With --strict, it would fail again. */
static bool is_for_recording(const char *word)
{
	return has_prefix(word, "--drive") ||
	       is_among(word, " i perfdata pd input pid tid comms cpu time itrace kallsyms f force"
			      " shim-shows-mappings strict ");
}

static bool needs_more_than_counts(const struct rescue *rescue, const char *word, const char *value)
{
	vector_for_each(request, &rescue->options->requests) {
		if (request->field && is_among(word, " weight ") && !strcmp(value, request->field))
			return true;
		vector_for_each(event, &rescue->counts->events)
			if (request_needs(request, *event) & NEED_BRANCH_DEPTH &&
			    is_among(word, " sample-period "))
				return true;
	}
	return is_among(word, " filter ") ||
	       (is_among(word, " group-by ") && !strcmp(value, "thread"));
}

static void add_options(const struct rescue *rescue, struct buffer *command,
			struct buffer *left_out)
{
	for (size_t at = 0; at < rescue->words.count; at++) {
		const char *word = rescue->words.items[at];
		bool apart = option_awaits_value(word) && at + 1 < rescue->words.count;
		const char *value =
			apart ? rescue->words.items[++at] : (strchr(word, '=') ?: "=") + 1;
		struct buffer *out =
			needs_more_than_counts(rescue, word, value) ? left_out : command;

		if (is_for_recording(word))
			continue;
		shell_word_add(out, word);
		if (apart)
			shell_word_add(out, value);
	}
}

static struct error *advise(const struct rescue *rescue, struct error *err, const char *path)
{
	struct buffer command __buffer = {}, left_out __buffer = {};

	shell_word_add(&command, path);
	add_options(rescue, &command, &left_out);

	struct error *whole = error_create(
		err->status,
		"%s\nThe samples are saved in %s. To finish%s, run:\nperf profgen merge%s%s%s",
		err->text, path,
		rescue->options->strict ? " without --strict" : " once that is put right",
		buffer_text(&command), left_out.bytes.count ? "\nSaved counts cannot serve" : "",
		buffer_text(&left_out));

	error_destroy(err);
	return whole;
}

struct error *rescue_counts(const struct rescue *rescue, struct error *err)
{
	const char *temporary = getenv("TMPDIR");
	struct request request = {};
	job_vector jobs __vector = {};
	struct error *failure = format_named("counts", &request.format);
	struct job *job =
		failure ? NULL : job_add(&jobs, &request, rescue->counts, rescue->catalog);
	char *path __free = NULL;

	/* It fails if there are no samples. */
	if (job && !(failure = job_build(job))) {
		path = save_in(temporary && *temporary ? temporary : P_tmpdir, job) ?:
			       save_in(".", job);
		err = path ? advise(rescue, err, path) :
			     error_wrap(err, "the samples cannot be saved in $TMPDIR or here, and");
	}
	error_destroy(failure);
	if (job)
		job_destroy(job);
	return err;
}
