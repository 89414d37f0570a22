// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include <profgen/base/interrupt.h>
#include <profgen/base/message.h>
#include <profgen/base/pager.h>
#include <profgen/base/path.h>
#include <profgen/binary/file_search.h>
#include <profgen/collect/jit_map.h>
#include <profgen/counts/counts_order.h>
#include <profgen/perfdata/host_names.h>
#include <profgen/perfdata/recording_facts.h>
#include <profgen/perfdata/recording_parts.h>
#include <profgen/perfdata/stream_framing.h>
#include <profgen/session/protected_file.h>
#include <profgen/session/session.h>

#include "build_check.h"
#include "output_dir.h"
#include "trace_advice.h"

#ifdef __SANITIZE_ADDRESS__
#define CHECKS_LEAKS true
#else
#define CHECKS_LEAKS false
#endif

static struct error *read_tracing_data(struct session *session)
{
	struct buffer bytes __buffer = {};

	if (session->tracing.formats)
		return NULL;

	struct cursor data = recording_read_tracing_data(&session->recording, &bytes);

	return cursor_left(&data) ? tracing_data_parse(&session->tracing, data) : NULL;
}

static struct error *plan_evsel(void *owner, struct evsel *evsel)
{
	struct session *session = owner;
	struct error *err;

	if (session->rescue.counts)
		evsel->needs |= rescue_needs(evsel->event);
	vector_for_each(request, &session->options->requests) {
		unsigned int needs = request_needs(request, evsel->event);

		evsel->needs |= needs;
		if (needs && (request->filter || request->field) &&
		    ((err = read_tracing_data(session)) ||
		     (err = evsel_select(evsel, request->filter, request->field,
					 &session->tracing))))
			return err;
	}
	return NULL;
}

static struct error *protect(const struct session *session, const char *input)
{
	struct stat status;

	return input && !stat(input, &status) ?
		       output_set_protect(&session->outputs, &status, input) :
		       NULL;
}

/* In these lists, - is standard input. */
static struct error *protect_all(const struct session *session, const string_vector *inputs)
{
	struct stat status;
	struct error *err;

	vector_for_each(input, inputs)
		if (!path_stat_input(*input, &status) &&
		    (err = output_set_protect(&session->outputs, &status, *input)))
			return err;
	return NULL;
}

static struct error *protect_inputs(const struct session *session)
{
	const struct options *options = session->options;
	struct error *err;

	vector_for_each(request, &options->requests)
		if ((err = protect_all(session, &request->binaries)) ||
		    (err = protect(session, request->debug_binary)) ||
		    (err = protect(session, request->dwp)) ||
		    (err = protect(session, request->unsymbolized_profile)))
			return err;
	/* Not all are ELF files: a JIT's map is text. */
	table_for_each(object, &session->counts.objects)
		vector_for_each(path, &object->paths)
			if (**path == '/' && (err = protect(session, *path)))
				return err;
	if (options->inputs.count > 1 && (err = protect_all(session, &options->inputs)))
		return err;
	return protect_all(session, &options->files) ?: protect_all(session, &options->merge.lists);
}

/* Before the samples, and again when all the jobs and objects are known. */
static struct error *check_outputs(struct session *session)
{
	struct error *err;

	vector_for_each(job, &session->jobs)
		if ((err = output_set_add(&session->outputs, &(*job)->output)))
			return err;
	if ((err = protect_inputs(session)))
		return err;
	vector_for_each(job, &session->jobs)
		if ((err = protected_file_check(&(*job)->output)))
			return err;
	return NULL;
}

/* Links stay as they are: /proc/PID/root reads as "/", and yet leads into a container. */
static char *absolute_root(const char *symfs)
{
	char *here __free = *symfs == '/' ? NULL : memory_watch(getcwd(NULL, 0));
	char *root = path_format("%s%s%s", here ?: "", here ? "/" : "", symfs);

	while (has_suffix(root, "/") || has_suffix(root, "/."))
		root[strlen(root) - 1] = '\0';
	return root;
}

struct error *session_init(struct session *session, const struct options *options)
{
	struct error *err;

	*session = (struct session){
		.options = options,
		.catalog.debug_dirs = &options->debug_dirs,
		.standard_output = STDOUT_FILENO,
		.recording.fd = -1,
	};
	tasks_limit(options->threads);
	command_check_init(&session->commands, options);
	collector_init(&session->collector, &session->counts, &session->catalog, plan_evsel,
		       session);
	session->collector.translator.kernel.recording = &session->recording;
	session->root = options->symfs ? absolute_root(options->symfs) : NULL;
	session->collector.translator.evidence =
		(struct file_evidence){ &session->mapped, &session->recording,
					&session->catalog.recorded_by };
	session->catalog.root = session->collector.translator.root =
		session->root && *session->root ? session->root : NULL;
	counts_init(&session->counts);
	vector_for_each(request, &options->requests) {
		struct job *job =
			job_add(request->output_dir ? &session->output_dirs : &session->jobs,
				request, &session->counts, &session->catalog);

		if ((err = job_prepare(job)))
			return err;
	}
	return check_outputs(session);
}

static void read_losses(void *owner)
{
	struct session *session = owner;

	session->losses = recording_read_losses(&session->recording, session->file_name);
}

void session_preload(struct session *session)
{
	vector_for_each(job, &session->jobs)
		if ((*job)->profiled.binary && (*job)->format->model->debug_info)
			binary_preload((*job)->profiled.binary);
	if (session->has_file)
		task_start(&session->loss_reader, read_losses, session);
}

void session_preload_objects(struct session *session)
{
	bool wanted = false, debug_info = false;

	vector_for_each(job, &session->jobs)
		if ((*job)->format->model->anticipate)
			(*job)->format->model->anticipate(*job, (*job)->profile);
	vector_for_each(request, &session->options->requests) {
		const struct model *model = request->format->model;

		/* Only a view of all the samples names every object. */
		if (!(model->options & OPTIONS_VIEW) || request->filter)
			return;
		wanted = true;
		debug_info |= !request->format->names_only || request->inline_frames;
	}
	if (wanted)
		catalog_preload(&session->catalog, &session->counts, debug_info);
}

void session_deinit(struct session *session)
{
	task_wait(&session->loss_reader);
	free(session->file_name);
	vector_deinit(&session->rescue.words);
	/* The process is about to end, which frees a large profile much faster than we can. */
	for (size_t i = 0; i < session->jobs.count && !CHECKS_LEAKS; i++)
		session->jobs.items[i]->profile = NULL;
	vector_for_each(job, &session->jobs)
		job_destroy(*job);
	vector_for_each(job, &session->output_dirs)
		job_destroy(*job);
	output_set_deinit(&session->outputs);
	vector_deinit(&session->jobs);
	vector_deinit(&session->output_dirs);
	collector_deinit(&session->collector);
	tracing_data_deinit(&session->tracing);
	mapped_files_deinit(&session->mapped);
	command_check_deinit(&session->commands);
	if (session->options)
		recording_close(&session->recording);
	catalog_deinit(&session->catalog);
	free(session->root);
	counts_deinit(&session->counts);
}

struct error *session_set_file(struct session *session, int fd, const char *name)
{
	/* perf closes its own before the profiles are built. */
	session->recording = recording_at(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
	if (session->recording.fd < 0 || fstat(fd, &session->file_status))
		return error_failure("cannot read %s: %m", name);
	session->has_file = true;
	session->file_name = memory_strdup(name);
	session->catalog.recorded_by = session->file_status.st_mtim;
	return recording_check(&session->recording, name) ?:
		       recording_check_parts(&session->recording, name);
}

void session_allow_rescue(struct session *session, char *const *words, int count)
{
	/* A file with no name is the driver's copy of what came down a pipe. */
	if (session->has_file && session->file_status.st_nlink)
		return;
	session->rescue =
		(struct rescue){ session->options, {}, &session->counts, &session->catalog };
	/* perf frees its own before the profiles are built. */
	for (int i = 0; i < count; i++)
		vector_push(&session->rescue.words,
			    string_pool_add(&session->counts.strings, words[i]));
}

static void count_losses(struct session *session, const u64 *announced)
{
	struct counts *counts = &session->counts;
	struct losses *losses = &session->losses;

	if (session->loss_reader.started)
		task_wait(&session->loss_reader);
	else if (session->has_file)
		read_losses(session);
	else
		*losses = stream_framing_stored_losses(session->recording.fd);
	vector_for_each(event, &counts->events)
		accumulate(&counts->recorded, (*event)->seen);
	/* Only perf sees inside compressed records. */
	counts->lost = max(losses->announced, announced ? *announced : 0);
	counts->knows_lost = !losses->trace_cut &&
			     (losses->all_seen || (announced && session->recording.fd >= 0));
	/* The last of several files has the totals of them all. */
	if (losses->totals > counts->lost && recording_is_one_of_several(&session->recording))
		counts->knows_lost = false;
	else
		counts->lost = max(counts->lost, losses->totals);
	counts->throttles = losses->throttles;
	counts->throttled = losses->throttled;
	counts->knows_throttles = losses->all_seen;
}

void session_end_samples(struct session *session, const u64 *announced)
{
	collector_finish(&session->collector);
	count_losses(session, announced);
	host_names_drop_foreign(&session->counts, &session->recording);
	jit_map_name_all(&session->counts, session->catalog.root);
}

bool session_uses_standard_output(const struct session *session)
{
	for (size_t i = 0; i < session->jobs.count; i++)
		if (session->jobs.items[i]->output.kind == OUTPUT_STANDARD)
			return true;
	return false;
}

static struct error *build(struct session *session)
{
	struct error *err;

	vector_for_each(job, &session->jobs)
		if ((err = job_build(*job)))
			return session->options->requests.count > 1 ?
				       error_wrap(err, "%s", output_label(&(*job)->output)) :
				       err;
	vector_for_each(output_dir, &session->output_dirs)
		if ((err = output_dir_build(*output_dir, &session->jobs)))
			return err;
	return check_outputs(session);
}

/* A reader that closes its pipe early needs no message, unless other profiles are lost with it. */
static struct error *write_failure(const struct session *session, const struct job *job,
				   struct error *err)
{
	if (err != &error_reader_left || session->jobs.count == 1)
		return err;
	return error_failure(
		"the reader of %s closed it early, so no file was written; read it to the end, or give -o a file",
		output_label(&job->output));
}

static bool is_on_terminal(const struct session *session, const struct job *job)
{
	return job->output.kind == OUTPUT_STANDARD && isatty(session->standard_output);
}

/* This comes after the files are in place, as the reader may take any time. */
static struct error *write_to_terminal(const struct session *session)
{
	struct buffer text __buffer = {};
	struct error *err;

	for (size_t i = 0; i < session->jobs.count; i++) {
		const struct job *job = session->jobs.items[i];

		if (is_on_terminal(session, job) && (err = job->format->write(job->profile, &text)))
			return err;
	}
	return pager_show(session->options->driver.pager ?: pager_command(), &text,
			  session->standard_output);
}

static struct error *write_outputs(struct session *session, bool files)
{
	struct error *err;

	for (size_t i = 0; i < session->jobs.count; i++) {
		struct job *job = session->jobs.items[i];

		if ((job->output.kind == OUTPUT_FILE) != files || is_on_terminal(session, job))
			continue;
		if ((err = output_open(&job->output, session->standard_output)) ||
		    (err = job->format->write(job->profile, &job->output.buffer)) ||
		    (err = output_close(&job->output)))
			return write_failure(session, job, err);
	}
	return interrupt_seen() ? &error_interrupted : NULL;
}

/* Returns the output that could not be published, with errno set and the others taken back. */
static const struct output *publish_all(const job_vector *jobs)
{
	for (size_t i = 0; i < jobs->count; i++) {
		struct output *output = &jobs->items[i]->output;

		if (output_publish(output))
			continue;

		int cause = errno;

		while (i--)
			output_retract(&jobs->items[i]->output);
		errno = cause;
		return output;
	}
	vector_for_each(job, jobs)
		output_commit(&(*job)->output);
	return NULL;
}

/* A thread that reads ahead may still be running, and must not end the process halfway. */
static struct error *publish(struct session *session)
{
	memory_hold_failure();

	const struct output *failed = publish_all(&session->jobs);

	if (!failed)
		memory_forgive_failure();
	memory_release_failure();
	return failed ? output_error(failed) : NULL;
}

static void add_account(const struct job *job, const char *side, bool verbose, struct buffer *out)
{
	const struct account *account = &job->account;

	if (job->events.count)
		buffer_printf(out, "\n%s%" PRIu64 " sample%s seen, %" PRIu64 " used", side,
			      account->offered, plural(account->offered), account_used(account));
	vector_for_each(event, &job->events)
		buffer_printf(out, "%s%s", event == job->events.items ? ", of " : " and ",
			      (*event)->name);
	buffer_append(out, &account->lines);
	if (verbose)
		buffer_append(out, &account->details);
	if (job->counts->lost)
		buffer_printf(out, "\n%s%" PRIu64 " more record%s lost by the kernel",
			      job->counts->knows_lost ? "" : "at least ", job->counts->lost,
			      job->counts->lost == 1 ? " was" : "s were");
}

static void print_account(struct job *job, bool verbose)
{
	struct buffer text __buffer = {};

	buffer_printf(&text, "wrote %s (%s): %s", output_label(&job->output), job->format->name,
		      buffer_text(&job->description));
	if (job->baseline)
		add_account(job->baseline, "old: ", verbose, &text);
	add_account(job, job->baseline ? "new: " : "", verbose, &text);
	if (job->format->model->advise)
		job->format->model->advise(job, &text);
	message_note("%s", buffer_text(&text));
}

static void check_losses(const struct counts *counts)
{
	u64 all = saturating_add(counts->recorded, saturating_add(counts->lost, counts->throttled));
	bool have_waits = false;

	vector_for_each(event, &counts->events)
		have_waits |= event_is_waiting(*event);
	losses_warn(counts->lost, all, have_waits);
	if (percent(counts->throttled, all) > WORRYING_LOSS_PERCENT)
		message_doubt(
			"the kernel throttled the sampling, and so missed about %.0f%% of the samples; "
			"record at a lower rate, or raise kernel.perf_event_max_sample_rate",
			percent(counts->throttled, all));
}

static void note_throttles(struct job *job)
{
	const struct counts *counts = job->counts;

	if (counts->throttles)
		account_note(&job->account,
			     "the kernel throttled the sampling %s%" PRIu64
			     " time%s, which cost about %" PRIu64 " sample%s",
			     counts->knows_throttles ? "" : "at least ", counts->throttles,
			     plural(counts->throttles), counts->throttled,
			     plural(counts->throttled));
}

struct error *session_build(struct session *session)
{
	counts_sort(&session->counts);
	/* Not in session_init(), which both `record` and its perf call. */
	file_search_check_dirs(&session->options->debug_dirs);
	command_check_warn(&session->commands);
	check_losses(&session->counts);
	catalog_forget_numbers(&session->catalog);

	struct error *err = build(session);

	vector_for_each(job, &session->jobs)
		note_throttles(*job);
	/* After a failure too, as the wrong build may be its cause. */
	build_check(&session->jobs, &session->counts, &session->catalog, &session->mapped,
		    session->has_file ? &session->recording : NULL);
	return err ? trace_advise(err, &session->recording, &session->counts) : NULL;
}

static struct error *make_outputs(struct session *session)
{
	struct error *err = session_build(session);

	if (err)
		return err;
	if (session->options->strict && (err = message_refuse_doubts(", so nothing was written")))
		return err;
	interrupt_catch();
	/* Files come first: they can be taken back, and what went down a pipe cannot. */
	return write_outputs(session, true)	     ?:
		       write_outputs(session, false) ?:
		       publish(session)		     ?:
						       write_to_terminal(session);
}

struct error *session_finish(struct session *session)
{
	struct error *err = make_outputs(session);

	/* Whoever interrupts us, or stops reading, wants nothing more. */
	if (err && session->rescue.counts && err->status < STATUS_INTERRUPTED)
		return rescue_counts(&session->rescue, err);
	if (err)
		return err;
	for (size_t i = 0; i < session->jobs.count && !session->options->quiet; i++)
		print_account(session->jobs.items[i], session->options->verbose);
	return NULL;
}
