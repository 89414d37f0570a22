// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <profgen/child.h>
#include <profgen/interrupt.h>
#include <profgen/path.h>
#include <profgen/recording.h>
#include <profgen/script.h>

#define PIPE_SIZE (1 << 20)

struct script {
	string_vector arguments;
	char *plugin;
	struct child child;
	struct recorder *recorder; /* the source of the stream, if we run it ourselves */
	int interrupts;
	bool stream_ended;
};

static void script_deinit(struct script *script)
{
	vector_deinit(&script->arguments);
	free(script->plugin);
}

static struct error *find_plugin(struct script *script)
{
	char *self __free = realpath("/proc/self/exe", NULL);
	char *directory __free = self ? path_directory(self) : NULL;

	script->plugin = directory ? path_format("%s/profgen.so", directory) : NULL;
	if (!script->plugin || access(script->plugin, R_OK))
		return error_failure("cannot find the plugin %s: %m; build or install it again",
				     script->plugin ?: "profgen.so");
	return NULL;
}

/* perf reads files to decode a hardware trace, and to name the kernel's and the vdso's code. */
static bool perf_needs_files(const struct options *options, const char *input)
{
	int fd __close = strcmp(input, "-") ? open(input, O_RDONLY | O_CLOEXEC) : -1;

	vector_for_each(argument, &options->perf_arguments)
		if (has_prefix(*argument, "--itrace"))
			return true;
	return recording_has_feature(fd, FEATURE_AUXTRACE) ||
	       (options_need_perf_symbols(options) && !recording_is_all_in_files(fd));
}

static bool make_arguments(struct script *script, const struct options *options, const char *input,
			   int argc, char *const *argv)
{
	string_vector *arguments = &script->arguments;

	/* "-F event" asks for no field that a recording could lack. */
	if (!child_add(arguments, child_perf(), "script", "-i", input, "-F", "event",
		       "--no-demangle", "--dlfilter", script->plugin, "--dlarg", "--driven"))
		return false;
	/* With no files to be found, perf loads no symbols. */
	if (!perf_needs_files(options, input) && !child_add(arguments, "--symfs", "/dev/null"))
		return false;
	if (options_show_mappings(options) &&
	    !child_add(arguments, "--show-mmap-events", "--show-task-events"))
		return false;
	vector_for_each(argument, &options->perf_arguments)
		if (!vector_push(arguments, *argument))
			return false;
	for (int i = 0; i < argc; i++)
		if (!child_add(arguments, "--dlarg", argv[i]))
			return false;
	return vector_push(arguments, NULL);
}

/* The first Ctrl-C is for the recorder, whose stream then ends by itself. */
static bool must_stop(struct script *script)
{
	int number = interrupt_take();

	if (number != SIGINT || ++script->interrupts > 1)
		return number;
	if (script->recorder)
		child_signal(&script->recorder->child, SIGINT);
	return false;
}

/* Copies the stream to perf, which would take one that was cut for a whole one. */
static struct error *relay(struct script *script, int from, int to, int start, const char *name)
{
	static char block[PIPE_SIZE / 4];
	struct stream_framing framing = {};
	size_t done = 0, have = 0;

	while (!must_stop(script)) {
		bool reading = done == have;
		ssize_t size = reading ? read(from, block, sizeof(block)) :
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
			return must_stop(script) ? &error_interrupted :
						   stream_framing_check(&framing, name);
		}
		if (!framing.sampled && !framing.foreign && write(start, block, size) != size)
			return error_failure("cannot keep the start of %s: %m", name);
		stream_framing_feed(&framing, block, size);
		done = 0;
		have = size;
	}
	return &error_interrupted;
}

/* @err is the relay's. The recorder's own failure comes first, as it explains a cut stream. */
static struct error *settle_recorder(struct script *script, struct error *err)
{
	if (!script->stream_ended || err == &error_interrupted) {
		recorder_abandon(script->recorder);
		return err;
	}

	struct error *failure = recorder_finish(script->recorder);

	if (failure && err)
		error_destroy(err);
	return failure ?: err;
}

static struct error *start_perf(struct script *script, int input)
{
	/* Only now, so that a recorded command does not inherit it. */
	if (setenv("PERF_PAGER", "cat", 1))
		return &error_no_memory;
	return child_start_perf(&script->child, &script->arguments, input, -1, -1);
}

static struct error *make_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC))
		return error_failure("cannot make a pipe: %m");
	fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
	return NULL;
}

static struct error *run_on_stream(struct script *script, int from, const char *name)
{
	int ends[2] = { -1, -1 };
	int start __close = memfd_create(STREAM_START_NAME, 0);
	struct error *err = start < 0 ? error_failure("cannot keep the start of %s: %m", name) :
			    make_pipe(ends) ?:
					      start_perf(script, ends[0]);
	int to __close = ends[1];
	bool started = !err;

	close_indirect(&ends[0]);
	if (started)
		err = relay(script, from, to, start, name);
	if (script->recorder)
		err = settle_recorder(script, err);
	/* perf must be gone before the pipe closes, or it would write the profiles. */
	if (started && err)
		child_kill(&script->child);
	return err;
}

static struct error *run_on_recorder(struct script *script)
{
	int ends[2] = { -1, -1 };
	struct error *err = make_pipe(ends) ?: recorder_start(script->recorder, "-", ends[1]);
	int from __close = ends[0];

	close_indirect(&ends[1]);
	return err ?: run_on_stream(script, from, "the stream from perf record");
}

static struct error *start_reading(struct script *script, const char *input, bool stream)
{
	if (script->recorder)
		return run_on_recorder(script);
	if (!stream)
		return start_perf(script, -1);

	bool standard = !strcmp(input, "-");
	int from __close = standard ? dup(STDIN_FILENO) : open(input, O_RDONLY | O_CLOEXEC);

	if (from < 0)
		return error_failure("cannot read %s: %m", input);
	return run_on_stream(script, from, standard ? "the stream on standard input" : input);
}

/* perf gave up, or crashed, before the plugin could speak. */
static struct error *explain(const char *input, bool stream, int wait_status)
{
	int fd __close = stream ? -1 : open(input, O_RDONLY | O_CLOEXEC);
	struct stat status;
	struct error *err;

	if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGINT)
		return &error_interrupted;
	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    (err = recording_check(fd, input)))
		return err;
	if (WIFSIGNALED(wait_status))
		return error_failure(
			"perf was ended by a signal (%s), and nothing was written; unless you stopped it, the recording is corrupt or memory ran out",
			strsignal(WTERMSIG(wait_status)));
	return error_failure(
		"perf could not read %s (status %d), so nothing was written; unless it says otherwise above, "
		"the recording is corrupt or needs a newer perf (5.14 at least)",
		stream ? "the stream" : input, WEXITSTATUS(wait_status));
}

/* As for perf's own commands. */
static const char *default_input(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

struct error *script_run(const struct options *options, int argc, char *const *argv,
			 struct recorder *recorder, int *status)
{
	struct script script __cleanup(script_deinit) = { .recorder = recorder };
	const char *input = recorder ? "-" : options->input ?: default_input();
	struct stat file = { .st_mode = S_IFIFO };
	struct error *err;

	if (strcmp(input, "-") != 0 && (stat(input, &file) || access(input, R_OK)))
		return error_failure(
			"cannot read %s: %m; make a recording with perf profgen record COMMAND or perf record, or name one with -i",
			input);

	bool stream = !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);

	if ((err = find_plugin(&script)))
		return err;
	if (!make_arguments(&script, options, stream ? "-" : input, argc, argv))
		return &error_no_memory;
	interrupt_catch();
	if ((err = start_reading(&script, input, stream)))
		return err;

	int wait_status = child_wait(&script.child);

	*status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1;
	if (!*status || *status == STATUS_FAILURE || *status == STATUS_USAGE ||
	    *status == STATUS_INTERRUPTED || *status == STATUS_READER_LEFT)
		return NULL;
	return script.child.signalled ? &error_interrupted : explain(input, stream, wait_status);
}
