// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

#include <profgen/base/message.h>

#include "burst_event.h"

/* The kernel counts its IDs up from 1. */
#define BURST_EVENT_ID (1ULL << 62)
#define WORRYING_PERCENT 25

struct error *burst_event_start(struct burst_event *event, const struct record_settings *settings,
				int channel, pid_t command)
{
	char answer[1024] = "";

	if (send(channel, &command, sizeof(command), MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(recv(channel, answer, sizeof(answer) - 1, 0)) <= 0)
		return error_failure("its process has ended");
	if (*answer)
		return error_failure("%s", answer);
	*event = (struct burst_event){ .is_on = true, .channel = channel, .settings = settings };
	return NULL;
}

void burst_event_deinit(struct burst_event *event)
{
	buffer_deinit(&event->waiting);
}

static void add_header(struct buffer *out, u32 type, u16 misc, size_t body_size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + body_size };

	buffer_add(out, &header, sizeof(header));
}

static void add_word(struct buffer *out, u64 word)
{
	buffer_add(out, &word, sizeof(word));
}

void burst_event_declare(struct burst_event *event, const struct perf_event_attr *first,
			 struct buffer *records)
{
	static const char name[16] = BURST_EVENT_NAME;
	size_t known = min((size_t)first->size, sizeof(event->attr));

	event->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = first->size,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = tracer_interval(event->settings),
		/* perf wants the ID at the same place in the samples of all events. */
		.sample_type = (first->sample_type & (SAMPLE_ID_FIELDS | PERF_SAMPLE_ADDR)) |
			       PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK |
			       (tracer_wants_callers(event->settings) ? PERF_SAMPLE_CALLCHAIN : 0),
		.read_format = first->read_format,
		.exclude_kernel = true,
		.exclude_hv = true,
		.precise_ip = 2,
		.sample_id_all = first->sample_id_all,
		.use_clockid = first->use_clockid,
		.clockid = first->clockid,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER |
				      PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES,
	};
	add_header(records, RECORD_ATTR, 0, first->size + sizeof(u64));
	buffer_add(records, &event->attr, known);
	buffer_add_repeated(records, 0, first->size - known);
	add_word(records, BURST_EVENT_ID);
	add_header(records, RECORD_EVENT_UPDATE, 0, 2 * sizeof(u64) + sizeof(name));
	add_word(records, UPDATE_NAME);
	add_word(records, BURST_EVENT_ID);
	buffer_add(records, name, sizeof(name));
}

/* As with a precise event for taken branches, the sample is at the target of the last. */
static void add_sample(struct burst_event *event, const struct tracer_message *message)
{
	const struct burst *burst = &message->burst;
	u64 ip = burst->branches[burst->branch_count - 1].to, type = event->attr.sample_type;
	const u64 fields[][2] = {
		{ PERF_SAMPLE_IDENTIFIER, BURST_EVENT_ID },
		{ PERF_SAMPLE_IP, ip },
		{ PERF_SAMPLE_TID, (u64)message->tid << 32 | message->pid },
		{ PERF_SAMPLE_TIME, max(message->time, event->settled) },
		{ PERF_SAMPLE_ADDR, 0 },
		{ PERF_SAMPLE_ID, BURST_EVENT_ID },
		{ PERF_SAMPLE_STREAM_ID, BURST_EVENT_ID },
		{ PERF_SAMPLE_CPU, message->cpu },
		{ PERF_SAMPLE_CALLCHAIN, 2 + burst->frame_count },
		{ PERF_SAMPLE_CALLCHAIN, PERF_CONTEXT_USER },
		{ PERF_SAMPLE_CALLCHAIN, ip },
	};
	u64 words[ARRAY_SIZE(fields) + MOST_FRAMES + 1 + 3UL * MOST_BRANCHES], *word = words;

	array_for_each(field, fields)
		if (type & (*field)[0])
			*word++ = (*field)[1];
	for (size_t i = 0; type & PERF_SAMPLE_CALLCHAIN && i < burst->frame_count; i++)
		*word++ = burst->callers[i];
	*word++ = burst->branch_count;
	for (size_t i = burst->branch_count; i--;) {
		*word++ = burst->branches[i].from;
		*word++ = burst->branches[i].to;
		*word++ = 0; /* neither predicted nor missed */
	}
	add_header(&event->waiting, PERF_RECORD_SAMPLE,
		   PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP, (word - words) * sizeof(u64));
	buffer_add(&event->waiting, words, (word - words) * sizeof(u64));
	event->samples++;
	event->branches += burst->branch_count;
}

void burst_event_receive(struct burst_event *event, bool to_the_end)
{
	struct tracer_message message;

	if (to_the_end)
		shutdown(event->channel, SHUT_WR);
	while (event->channel >= 0) {
		ssize_t size = recv(event->channel, &message, sizeof(message),
				    to_the_end ? 0 : MSG_DONTWAIT);

		if (size < 0 && errno == EINTR)
			continue;
		if (size < 0 && errno == EAGAIN)
			return;
		if (size > 0 && !message.is_last) {
			add_sample(event, &message);
			continue;
		}
		event->channel = -1;
		event->has_account = size > 0;
		if (event->has_account)
			event->account = message.account;
	}
}

/* It goes into the recording, where every reader finds it. */
static void add_loss(const struct burst_event *event, struct buffer *records)
{
	size_t id_size =
		__builtin_popcountll(event->attr.sample_type & SAMPLE_ID_FIELDS) * sizeof(u64);

	add_header(records, PERF_RECORD_LOST_SAMPLES, 0, sizeof(u64) + id_size);
	add_word(records, event->account.unsent);
	buffer_add_repeated(records, 0, id_size);
}

/*
 * A reader sorts by time, but at the end of each round it delivers all up to the latest time of the
 * round before. So a burst must come neither before perf's records of its time, nor long after.
 */
void burst_event_keep_up(struct burst_event *event, const struct perf_event_header *record,
			 struct buffer *records)
{
	__auto_type waiting = &event->waiting.bytes;
	u64 type = event->attr.sample_type;
	size_t size = 0;

	if (record && record->type != RECORD_FINISHED_ROUND) {
		event->newest = max(event->newest, perf_record_time(record, type));
		return;
	}
	burst_event_receive(event, !record);
	while (size < waiting->count) {
		const struct perf_event_header *sample = (const void *)(waiting->items + size);

		if (record && perf_record_time(sample, type) > event->newest)
			break;
		size += sample->size;
	}
	if (size) {
		buffer_add(records, waiting->items, size);
		memmove(waiting->items, waiting->items + size, waiting->count -= size);
	}
	if (!record && event->account.unsent)
		add_loss(event, records);
	event->settled = event->newest;
}

static u64 add_counts(struct buffer *out, const char *title, const u64 *counts,
		      const char *const *reasons, size_t count)
{
	u64 sum = 0;

	for (size_t i = 0; i < count; i++) {
		if (counts[i])
			buffer_printf(out, "%s %" PRIu64 " %s", sum ? "," : title, counts[i],
				      reasons[i]);
		sum += counts[i];
	}
	return sum;
}

/* In nanoseconds. */
static u64 usual_pause(const struct burst_account *account, u64 count)
{
	u64 seen = 0;

	for (size_t i = 0; i + 1 < ARRAY_SIZE(account->pauses); i++)
		if ((seen += account->pauses[i]) * 100 >= count * 99)
			return min((i + 1) * PAUSE_STEP, account->longest_pause);
	return account->longest_pause;
}

void burst_event_describe(const struct burst_event *event, bool verbose, struct buffer *out)
{
	static const char *const endings[ENDING_COUNT] = {
		[ENDING_FULL] = "at full length",
		[ENDING_SYSTEM_CALL] = "at a system call",
		[ENDING_SPIN] = "at a wait for another thread",
		[ENDING_DEADLINE] = "at the limit of a pause",
		[ENDING_PAGES] = "at the limit of pages",
		[ENDING_FAULT] = "at a fault",
		[ENDING_UNKNOWN] = "at an unknown instruction",
		[ENDING_NO_COPY] = "as the copy failed",
	};
	static const char *const misses[MISS_COUNT] = {
		[MISS_LATE] = "as we woke too late",
		[MISS_BUSY] = "during another burst",
		[MISS_NOT_RUNNING] = "as the thread had left user code",
		[MISS_WOULD_DISTURB] = "as another thread could have noticed",
		[MISS_REFUSED] = "as the thread could not be traced",
	};
	const struct burst_account *account = &event->account;

	buffer_printf(out, "\n%" PRIu64 " burst%s of run-ahead, with %" PRIu64 " branches",
		      event->samples, plural(event->samples), event->branches);
	if (!verbose)
		return;

	u64 count = add_counts(out, "\nended:", account->endings, endings, ENDING_COUNT);

	if (count > event->samples + account->unsent)
		buffer_printf(out, "; %" PRIu64 " of them too soon to keep",
			      count - event->samples - account->unsent);
	add_counts(out, "\nnot begun:", account->misses, misses, MISS_COUNT);
	if (count)
		buffer_printf(
			out,
			"\nthreads were held for %.1f ms in all: 99%% of the pauses took at most %.2f ms, and the longest %.2f ms",
			(double)account->held / 1e6, (double)usual_pause(account, count) / 1e6,
			(double)account->longest_pause / 1e6);
}

void burst_event_warn(const struct burst_event *event)
{
	/* Other misses fall on all threads alike. */
	const u64 *misses = event->account.misses;
	u64 spared = misses[MISS_WOULD_DISTURB] + misses[MISS_REFUSED];
	double share = percent(spared, spared + event->samples);

	if (!event->samples)
		message_warning(
			"run-ahead gave no burst, so counts of execution can only be estimated from time%s",
			spared ? "" : "; record a longer run");
	else if (!event->has_account)
		message_warning("the process of run-ahead was killed, so the bursts stop early");
	else if (share > WORRYING_PERCENT)
		message_warning(
			"%.0f%% of the bursts were due in threads that could not be paused, so the branch stacks lack their code; "
			"for a profile of all threads, estimated from time, record with --branch-any=0",
			share);
}
