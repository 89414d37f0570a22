// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/binary/elf_file.h>
#include <profgen/perfdata/recording.h>
#include <profgen/runner/perf_command.h>

#include "leaderless.h"
#include "recorder.h"

#define READ_SIZE (256 << 10)
#define MOST_WAITING_BYTES (2 << 20)

static struct error *start_perf(struct recorder *recorder, int stream)
{
	const struct record_settings *settings = recorder->plan.settings;
	const struct keeper *keeper = &recorder->keeper;
	string_vector arguments __vector = {};
	char control[32], pid[16];

	snprintf(control, sizeof(control), "fd:%d,%d", keeper->control, keeper->answers);
	snprintf(pid, sizeof(pid), "%d", keeper->command);
	event_plan_command(&recorder->plan, &arguments);
	child_add(&arguments, "--control", control);
	if (settings->all_cpus)
		child_add(&arguments, "--all-cpus");
	else
		child_add(&arguments, "--pid", settings->pids ?: pid);
	if (settings->cgroup)
		child_add(&arguments, "--cgroup", settings->cgroup);
	vector_push(&arguments, NULL);

	struct child perf = { CHILD_APART, .inherited = { keeper->control, keeper->answers } };
	struct error *err = perf_command_start(&perf, &arguments, -1, stream, recorder->log);

	if (err)
		return err;
	recorder->perf = perf;
	child_add_hook(&recorder->perf, &recorder->hook);
	return NULL;
}

struct error *recorder_start(struct recorder *recorder)
{
	int ends[2];

	recorder->log = memfd_create("log", MFD_CLOEXEC);
	if (recorder->log < 0)
		return error_failure("cannot make a temporary file: %m");

	struct error *err = child_make_pipe(ends);

	if (err)
		return err;
	recorder->stream = ends[0];
	err = start_perf(recorder, ends[1]);
	close(ends[1]);
	keeper_hand_over(&recorder->keeper);
	elf_file_allow_many();
	return err;
}

static u64 sample_type_of(const struct recorder *recorder)
{
	return recorder->events.all.count ? recorder->events.all.items[0].attr.sample_type : 0;
}

/* A runtime announces its jitdump by mapping it. */
static bool maps_jitdump(const struct perf_event_header *record)
{
	struct cursor in = cursor_over(record, record->size);

	return record->type == PERF_RECORD_MMAP2 &&
	       cursor_bytes(&in, sizeof(struct mapping_record)) &&
	       !fnmatch("*/jit-[0-9]*.dump", cursor_string(&in), 0);
}

static void pass_on(struct recorder *recorder, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE) {
		struct opened_event *event = opened_event_of_sample(&recorder->events, record);

		recorder->samples++;
		if (event)
			event->samples++;
	}
	if (record->type == PERF_RECORD_LOST)
		accumulate(&recorder->lost, perf_record_word(record, 1));
	opened_events_add(&recorder->events, record);
	recorder->has_trace |= record->type == RECORD_AUXTRACE;
	recorder->has_jitdump |= maps_jitdump(record);
	sampled_binaries_add(&recorder->binaries, record,
			     sample_field_index(sample_type_of(recorder), PERF_SAMPLE_TIME));
	if (recorder->file)
		recording_writer_add(recorder->file, record);
	else
		buffer_add(&recorder->output, record, perf_record_size(record));
}

static void pass_on_all(struct recorder *recorder, const struct buffer *records)
{
	for (size_t at = 0; at < records->bytes.count;) {
		const struct perf_event_header *record = (const void *)(records->bytes.items + at);

		pass_on(recorder, record);
		at += record->size;
	}
}

/* Passes on our own records that belong before perf's @record, or for NULL at the end. */
static void add_own_records(struct recorder *recorder, const struct perf_event_header *record)
{
	struct burst_event *bursts = &recorder->bursts;
	struct buffer records __buffer = {};
	u32 type = record ? record->type : PERF_RECORD_SAMPLE;

	if (!recorder->events.all.count || type == RECORD_ATTR)
		return;
	if (bursts->is_on && !bursts->attr.size)
		burst_event_declare(bursts, &recorder->events.all.items[0].attr, &records);
	if (!recorder->past_preamble && (type == PERF_RECORD_SAMPLE || type == RECORD_AUXTRACE)) {
		recorder->past_preamble = true;
		leaderless_add_mappings(recorder->plan.settings, sample_type_of(recorder),
					&records);
	}
	if (bursts->is_on && recorder->past_preamble)
		burst_event_keep_up(bursts, record, &records);
	pass_on_all(recorder, &records);
}

static void close_perf(struct recorder *recorder)
{
	memory_hook_drop(&recorder->hook);
	close(recorder->stream);
	close(recorder->log);
	recorder->perf.pid = 0;
}

/* A service manager signals all our processes. perf then completes its stream. */
static bool perf_has_failed(int status)
{
	return WIFSIGNALED(status) ? WTERMSIG(status) != SIGTERM && WTERMSIG(status) != SIGINT :
				     status;
}

static bool is_taken_for_waits(struct recorder *recorder, const struct perf_event_header *record)
{
	struct buffer records __buffer = {};
	bool taken = recorder->plan.roles[ROLE_WAITS].event &&
		     wait_event_take(&recorder->waits, &recorder->events, record, &records);

	pass_on_all(recorder, &records);
	return taken;
}

/* Only the keeper knows when the recording stopped, which ends the waits that are not over. */
static void end_stream(struct recorder *recorder)
{
	struct buffer records __buffer = {};

	recorder->has_ended = true;
	if (!recorder->input.count)
		add_own_records(recorder, NULL);
	recorder->perf_status = child_wait(&recorder->perf);
	recorder->complaint = child_read_log(recorder->log);
	close_perf(recorder);
	if (!perf_has_failed(recorder->perf_status))
		recorder->has_report = keeper_finish(&recorder->keeper, &recorder->report);
	wait_event_finish(&recorder->waits, recorder->report.end, &records);
	pass_on_all(recorder, &records);
}

/* Passes on the whole records of the input, and leaves the rest. False if it is no stream. */
static bool take_records(struct recorder *recorder)
{
	struct cursor in = cursor_over(recorder->input.items, recorder->input.count);

	if (!recorder->has_header && cursor_left(&in) < STREAM_HEADER_SIZE)
		return true;
	if (!recorder->has_header) {
		if (recording_form_of(in.at) != FORM_STREAM)
			return false;
		buffer_add(&recorder->output, in.at, recorder->file ? 0 : STREAM_HEADER_SIZE);
		cursor_bytes(&in, STREAM_HEADER_SIZE);
		recorder->has_header = true;
	}
	while (cursor_left(&in) >= sizeof(struct perf_event_header)) {
		const struct perf_event_header *record = (const void *)in.at;

		if (record->size < sizeof(*record))
			return false;
		if (cursor_left(&in) < record->size || cursor_left(&in) < perf_record_size(record))
			break;
		add_own_records(recorder, record);
		if (!is_taken_for_waits(recorder, record))
			pass_on(recorder, record);
		cursor_bytes(&in, perf_record_size(record));
	}
	recorder->input.count = cursor_left(&in);
	memmove(recorder->input.items, in.at, recorder->input.count);
	return true;
}

/* Takes bursts until perf has something. False if a signal came. */
static bool wait_for_perf(struct recorder *recorder)
{
	struct burst_event *bursts = &recorder->bursts;
	struct pollfd fds[] = { { recorder->stream, POLLIN, 0 }, { -1, POLLIN, 0 } };

	/* A burst cannot become a sample until its event is declared. */
	while (bursts->attr.size && !fds[0].revents) {
		fds[1].fd = bursts->channel;
		if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
			return false;
		burst_event_receive(bursts, false);
		/* They wait for perf's records, which a slow timer would hold back. */
		if (bursts->waiting.bytes.count > MOST_WAITING_BYTES && !fds[0].revents)
			keeper_ask_for_records(&recorder->keeper);
	}
	return true;
}

ssize_t recorder_read(struct recorder *recorder, void *block, size_t room)
{
	__auto_type input = &recorder->input;
	__auto_type output = &recorder->output.bytes;

	while (recorder->output_taken == output->count) {
		recorder->output_taken = output->count = 0;
		errno = recorder->file ? recorder->file->out->failure : 0;
		if (recorder->has_ended)
			return 0;
		if (errno)
			return -1;
		vector_reserve(input, input->count + READ_SIZE);
		if (!wait_for_perf(recorder))
			return -1;

		ssize_t size = read(recorder->stream, input->items + input->count, READ_SIZE);

		if (size < 0)
			return size;
		if (!size)
			end_stream(recorder);
		input->count += size;
		if (!take_records(recorder)) {
			errno = EBADMSG;
			return -1;
		}
	}

	size_t size = min(room, output->count - recorder->output_taken);

	memcpy(block, output->items + recorder->output_taken, size);
	recorder->output_taken += size;
	return (ssize_t)size;
}

static void warn_of_command(const struct recorder *recorder)
{
	const struct keeper_report *report = &recorder->report;
	int status = report->stopped ? 0 : report->wait_status;

	if (report->had_to_kill)
		message_warning("%s or a child of it still ran %d s after SIGTERM, and was killed",
				*recorder->command, GRACE_SECONDS);
	if (WIFSIGNALED(status))
		message_warning("%s was ended by a signal (%s); its samples are used all the same",
				*recorder->command, strsignal(WTERMSIG(status)));
	else if (status)
		message_warning("%s exited with status %d; its samples are used all the same",
				*recorder->command, WEXITSTATUS(status));
}

struct error *recorder_finish(struct recorder *recorder)
{
	int status = recorder->perf_status;

	if (WIFSIGNALED(status) && perf_has_failed(status))
		return error_failure(
			"perf record was ended by a signal (%s), so nothing was written",
			strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		return error_failure(
			"perf record failed with status %d, so nothing was written; it says:\n%s",
			WEXITSTATUS(status), recorder->complaint.text);
	if (!recorder->has_report)
		return error_failure("our process that watches the command was killed");
	if (recorder->input.count || !recorder->has_header)
		return error_failure(
			"perf record ended too soon, so nothing was written; it says:\n%s",
			recorder->complaint.text);
	if (!recorder->report.began && !recorder->samples)
		return &error_interrupted;
	if (recorder->command)
		warn_of_command(recorder);
	return NULL;
}

void recorder_deinit(struct recorder *recorder)
{
	if (recorder->perf.pid) {
		child_kill(&recorder->perf);
		close_perf(recorder);
	}
	keeper_deinit(&recorder->keeper);
	burst_event_deinit(&recorder->bursts);
	wait_event_deinit(&recorder->waits);
	opened_events_deinit(&recorder->events);
	sampled_binaries_deinit(&recorder->binaries);
	vector_deinit(&recorder->input);
	buffer_deinit(&recorder->output);
}
