// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <profgen/base/interrupt.h>
#include <profgen/base/pager.h>
#include <profgen/base/path.h>
#include <profgen/base/status_pipe.h>
#include <profgen/perfdata/recording_facts.h>
#include <profgen/perfdata/stream_framing.h>
#include <profgen/runner/perf_command.h>
#include <profgen/runner/script.h>

#include "kallsyms_copy.h"
#include "perf_failure.h"

#define BLOCK_SIZE (256 << 10)

struct script {
	const struct options *options;
	char *const *words; /* that they were parsed from */
	int word_count;
	char *plugin;
	const char *name; /* of the input, for messages */
	char *file;	  /* the path by which perf reads it; NULL for a stream */
	int copy;	  /* of a file that came down a pipe, or of the start of a stream */
	int kallsyms;	  /* this and its option are from kallsyms_copy() */
	char *kallsyms_option;
	u8 head[STREAM_HEADER_SIZE]; /* read from a pipe before perf is started */
	size_t head_size;
	struct status_pipe status_pipe;
	struct child child;
	struct stream_feed *feed; /* or NULL */
	int output;		  /* the standard output of perf, or -1 for ours */
	int interrupts;
	bool stream_ended;
};

static void script_deinit(struct script *script)
{
	status_pipe_deinit(&script->status_pipe);
	close_indirect(&script->copy);
	close_indirect(&script->kallsyms);
	free(script->kallsyms_option);
	free(script->file);
	free(script->plugin);
}

/* perf reads files to decode a hardware trace, and to name the kernel's and the vdso's code. */
static bool perf_needs_files(const struct options *options, const struct recording *recording)
{
	return options_for_perf(options, "--itrace") ||
	       recording_has_feature(recording, FEATURE_AUXTRACE) ||
	       (options_need_perf_symbols(options) &&
		(recording_has_feature(recording, FEATURE_DIR_FORMAT) ||
		 !recording_is_all_in_files(recording)));
}

/* Unasked, a perf before 6.13 makes no samples of the branches that SPE saw predicted. */
static bool needs_spe_samples(const struct script *script, const struct recording *recording)
{
	const struct options *options = script->options;

	if (options_for_perf(options, "--itrace"))
		return false;
	if (script->feed)
		return script->feed->has_spe;
	vector_for_each(request, &options->requests)
		if (request->events.count || request->format->model->options & OPTIONS_VIEW ||
		    request->format->model->saves_counts)
			return false;
	return recording_has_trace(recording, TRACE_ARM_SPE);
}

/* @input_option tells the plugin where to find the header. */
static void make_arguments(const struct script *script, const char *input_option,
			   string_vector *arguments)
{
	const struct options *options = script->options;
	char *header __free = script->file ? recording_header_path(script->file) : NULL;
	struct recording recording __recording = recording_open(header);

	/* "-F event" asks for no field that a recording could lack. */
	perf_command_begin(arguments);
	child_add(arguments, "script", "-i", script->file ?: "-", "-F", "event", "--no-demangle",
		  "--dlfilter", script->plugin, "--dlarg", "--driven", "--dlarg",
		  "--driver-status-pipe", "--dlarg", script->status_pipe.address, "--dlarg",
		  input_option);

	/* With no files to be found, perf loads no symbols. */
	const char *root = perf_needs_files(options, &recording) ? options->symfs : "/dev/null";
	const char *cache = getenv("PERF_BUILDID_DIR");

	/* An option cannot be empty. */
	child_add(arguments, "--dlarg", "--driver-pager", "--dlarg",
		  *pager_command() ? pager_command() : "cat");
	if (root)
		child_add(arguments, "--symfs", root);
	if (cache && *cache)
		child_add(arguments, "--dlarg", "--driver-cache", "--dlarg", cache);
	if (needs_spe_samples(script, &recording))
		child_add(arguments, "--itrace=i1ib");
	if (options_show_mappings(options))
		child_add(arguments, MAP_WATCH_OPTIONS);
	child_add_words(arguments, options->perf_arguments.items, options->perf_arguments.count);
	if (script->kallsyms_option)
		child_add(arguments, script->kallsyms_option);
	for (int i = 0; i < script->word_count; i++)
		child_add(arguments, "--dlarg", script->words[i]);
	vector_push(arguments, NULL);
}

/* In a pipeline, the first Ctrl-C is for the recorder, whose stream then ends by itself. */
static bool must_stop(struct script *script)
{
	int number = interrupt_take();

	return number == SIGINT && !script->feed ? ++script->interrupts > 1 : number;
}

/* As read(), but the head comes first. */
static ssize_t read_input(struct script *script, int from, char *block, size_t room)
{
	size_t size = script->head_size;

	if (script->feed)
		return script->feed->read(script->feed, block, room);
	script->head_size = 0;
	memcpy(block, script->head, size);
	return size ? (ssize_t)size : read(from, block, room);
}

/* Copies the stream to perf, which would take one that was cut for a whole one. */
static struct error *relay(struct script *script, int from, int to)
{
	static char block[BLOCK_SIZE];
	struct stream_framing framing = {};
	const char *name = script->name;
	size_t done = 0, have = 0;

	while (!must_stop(script)) {
		bool reading = done == have;
		ssize_t size = reading ? read_input(script, from, block, sizeof(block)) :
					 write(to, block + done, have - done);

		if (size < 0 && errno == EINTR)
			continue;
		/* If perf has gone, its status tells why. */
		if (size < 0)
			return reading ? error_failure("cannot read %s: %m", name) : NULL;
		if (!reading) {
			done += size;
			continue;
		}
		if (!size) {
			script->stream_ended = true;
			if (!stream_framing_store_losses(&framing, script->copy))
				return error_failure("cannot keep the losses of %s: %m", name);
			return must_stop(script) ? &error_interrupted :
						   stream_framing_check(&framing, name);
		}
		if (!framing.sampled && !framing.foreign &&
		    write(script->copy, block, size) != size)
			return error_failure("cannot keep the start of %s: %m", name);
		stream_framing_feed(&framing, block, size);
		done = 0;
		have = size;
	}
	return &error_interrupted;
}

/* Returns the feed's failure in preference to the relay's @err, as it explains a cut stream. */
static struct error *settle_feed(struct script *script, struct error *err)
{
	if (!script->stream_ended || err == &error_interrupted)
		return err;

	struct error *failure = script->feed->finish(script->feed);

	if (failure && err)
		error_destroy(err);
	return failure ?: err;
}

static struct error *start_perf(struct script *script, int input)
{
	string_vector arguments __vector = {};
	/* Only now, so that a recorded command inherits neither the pipe nor $PERF_PAGER. */
	struct error *err = status_pipe_init(&script->status_pipe);

	if (err)
		return err;

	/* The status pipe has shown that /proc is there. */
	char *start __free = script->file ? NULL : path_of_descriptor(script->copy);
	char *input_option __free = script->file ? path_format("--driver-file=%s", script->file) :
						   path_format("--driver-stream-start=%s", start);

	make_arguments(script, input_option, &arguments);
	if (setenv("PERF_PAGER", "cat", 1))
		memory_fail();
	return perf_command_start(&script->child, &arguments, input, script->output, -1);
}

static struct error *run_on_stream(struct script *script, int from)
{
	struct memory_hook hook __cleanup(memory_hook_drop) = {};
	int ends[2] = { -1, -1 };

	script->copy = memfd_create("stream-start", MFD_CLOEXEC);

	struct error *err = script->copy < 0 ?
				    error_failure("cannot keep the start of %s: %m", script->name) :
			    child_make_pipe(ends) ?:
						    start_perf(script, ends[0]);
	int to __close = ends[1];
	bool started = !err;

	close_indirect(&ends[0]);
	if (started) {
		child_add_hook(&script->child, &hook);
		err = relay(script, from, to);
	}
	if (script->feed)
		err = settle_feed(script, err);
	/* perf must be gone before the pipe closes, or it would write the profiles. */
	if (started && err)
		child_kill(&script->child);
	return err;
}

static struct error *read_head(struct script *script, int from)
{
	for (ssize_t size = 1; size && script->head_size < sizeof(script->head);) {
		if (must_stop(script))
			return &error_interrupted;
		size = read(from, script->head + script->head_size,
			    sizeof(script->head) - script->head_size);
		if (size < 0 && errno != EINTR)
			return error_failure("cannot read %s: %m", script->name);
		script->head_size += max(size, 0);
	}
	return NULL;
}

/* perf cannot read a file's layout from a pipe, as what it needs first comes last. */
static struct error *copy_file(struct script *script, int from)
{
	const char *folder = getenv("TMPDIR");
	char *path __free =
		path_format("%s/.profgen-XXXXXX", folder && *folder ? folder : P_tmpdir);
	char block[64 << 10];

	script->copy = mkostemp(path, O_CLOEXEC);

	struct buffer out __buffer = { .has_sink = true,
				       .sink = script->copy,
				       .failure = script->copy < 0 || unlink(path) ? errno : 0 };

	for (ssize_t size;
	     !out.failure && (size = read_input(script, from, block, sizeof(block)));) {
		if (size < 0 && errno != EINTR)
			return error_failure("cannot read %s: %m", script->name);
		if (must_stop(script))
			return &error_interrupted;
		buffer_add(&out, block, max(size, 0));
	}

	struct error *err = buffer_finish(&out);
	struct recording copy = recording_at(script->copy);

	if (!err)
		return recording_check(&copy, script->name);
	return error_wrap(
		err,
		"%s holds a file, which perf cannot read from a pipe; give it with -i, or set $TMPDIR to a place for a copy",
		script->name);
}

static struct error *run_on_file(struct script *script, const char *file)
{
	script->file = memory_strdup(file);
	return start_perf(script, -1);
}

static struct error *run_on_descriptor(struct script *script, int fd)
{
	char *file __free = path_of_descriptor(fd);

	return file ? run_on_file(script, file) :
		      error_failure("cannot read /proc/self: %m; mount /proc");
}

static struct error *run_on_pipe(struct script *script, const char *input)
{
	bool standard = !strcmp(input, "-");
	int from __close = path_open_input(input);
	struct error *err;

	if (from < 0)
		return error_failure("cannot read %s: %m", input);
	if (standard)
		script->name = "the stream on standard input";
	if ((err = read_head(script, from)))
		return err;
	/* The second is the layout of perf 3.2 and older, which perf may judge. */
	if (script->head_size < sizeof(script->head) || !memcmp(script->head, "PERFFILE", 8))
		return run_on_stream(script, from);
	switch (recording_form_of(script->head)) {
	case FORM_STREAM:
		return run_on_stream(script, from);
	case FORM_NONE:
		return error_failure(
			"%s is not a recording; pipe in what perf record writes, unpacked, or name a file with -i",
			script->name);
	default:
		/* Redirected from the file itself. */
		if (standard && lseek(from, 0, SEEK_CUR) == sizeof(script->head))
			return run_on_descriptor(script, STDIN_FILENO);
		return copy_file(script, from) ?: run_on_descriptor(script, script->copy);
	}
}

static struct error *start_reading(struct script *script, const char *input)
{
	struct stat file = { .st_mode = S_IFIFO };

	script->name = script->feed ? "the stream from perf record" : input;
	if (script->feed)
		return run_on_stream(script, -1);
	interrupt_catch();
	if (strcmp(input, "-") != 0 && (stat(input, &file) || access(input, R_OK)))
		return error_failure(
			"cannot read %s: %m; make a recording with perf profgen record COMMAND or perf record, or name one with -i",
			input);
	return S_ISREG(file.st_mode) || S_ISDIR(file.st_mode) ? run_on_file(script, input) :
								run_on_pipe(script, input);
}

/* As for perf's own commands. */
static const char *default_input(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

struct error *script_run(const struct options *options, int argc, char *const *argv,
			 struct stream_feed *feed, int output, int *status)
{
	struct script script __cleanup(script_deinit) = { .options = options,
							  .words = argv,
							  .word_count = argc,
							  .copy = -1,
							  .kallsyms = -1,
							  .feed = feed,
							  .child.role =
								  feed ? CHILD_APART : CHILD_PLAIN,
							  .output = output };
	struct error *err =
		child_find_beside_us("profgen.so", &script.plugin) ?:
			kallsyms_copy(options, &script.kallsyms, &script.kallsyms_option);

	if (err || (err = start_reading(&script, options->input ?: default_input())))
		return err;

	int wait_status = child_wait(&script.child);

	*status = status_pipe_read(&script.status_pipe);
	if (*status != STATUS_PIPE_NONE)
		return NULL;
	return script.child.signalled ?
		       &error_interrupted :
		       perf_failure(options, script.file, script.name, wait_status);
}
