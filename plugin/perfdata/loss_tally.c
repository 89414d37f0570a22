// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/perfdata/loss_tally.h>

/* Samples that the user's own filter refused. */
#define MISC_LOST_SAMPLES_BPF (1 << 15)
/* In nanoseconds. A counter that stays stopped for longer belongs to a thread that is asleep. */
#define LONGEST_TICK 10000000ULL

size_t loss_tally_words(const struct perf_event_header *header)
{
	switch (header->type) {
	case PERF_RECORD_LOST_SAMPLES:
		return 1;
	case PERF_RECORD_LOST:
		return 2;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_AUX:
		return 3;
	default:
		return 0;
	}
}

/* A stop costs what the counter would have sampled at its last rate, and at least one sample. */
static void add_throttle(struct loss_tally *tally, bool stops, u64 time, u64 id)
{
	struct throttled_counter *counter = &tally->counters[id % LOSS_TALLY_COUNTERS];
	bool follows = counter->id == id && counter->stopped != stops && time > counter->time;
	double rate = counter->id == id ? counter->rate : 0;

	/* Only within a round do the records of one ring buffer lie together. */
	if (follows && stops && counter->round == tally->round)
		rate = (double)(tally->samples - counter->samples) / (double)(time - counter->time);
	if (follows && !stops)
		accumulate(&tally->losses.throttled,
			   (u64)max(rate * (double)min(time - counter->time, LONGEST_TICK) - 0.5,
				    0.0));
	accumulate(&tally->losses.throttled, stops);
	tally->losses.throttles += stops;
	*counter =
		(struct throttled_counter){ id, time, tally->samples, tally->round, rate, stops };
}

void loss_tally_add(struct loss_tally *tally, const struct record_head *record)
{
	const struct perf_event_header *header = &record->header;

	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		tally->samples++;
		break;
	case RECORD_FINISHED_ROUND:
		tally->round++;
		break;
	case PERF_RECORD_LOST:
		accumulate(&tally->losses.announced, record->words[1]);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(header->misc & MISC_LOST_SAMPLES_BPF))
			accumulate(&tally->losses.totals, record->words[0]);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		add_throttle(tally, header->type == PERF_RECORD_THROTTLE, record->words[0],
			     record->words[2]);
		break;
	case PERF_RECORD_AUX:
		tally->losses.trace_cut |= record->words[2] & PERF_AUX_FLAG_TRUNCATED;
		break;
	default:
		break;
	}
}

void losses_warn(u64 lost, u64 all, bool have_waits)
{
	if (percent(lost, all) > WORRYING_LOSS_PERCENT)
		message_doubt("the kernel lost %" PRIu64
			      " records (%.0f%%); record %s, or with a larger --mmap-pages",
			      lost, percent(lost, all),
			      have_waits ?
				      "with --call-graph=fp, which makes each wait far smaller" :
				      "at a lower rate");
}
