/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds up what a recording says of the samples that it lacks. perf tells a plugin none of it.
 *
 * The kernel loses records when the ring buffer is full. It also throttles an event that samples
 * too often, by stopping it until the next tick, and lowers that limit by itself if sampling is
 * slow.
 */
#ifndef PROFGEN_LOSS_TALLY_H
#define PROFGEN_LOSS_TALLY_H

#include <profgen/perfdata/perf_record.h>

struct losses {
	u64 announced; /* records, by PERF_RECORD_LOST */
	/* By PERF_RECORD_LOST_SAMPLES. Since 6.1, perf ends with totals that repeat `announced`. */
	u64 totals;
	u64 throttles, throttled; /* how often, and an estimate of the samples that it cost */
	bool all_seen;		  /* no record was compressed or unreadable */
	bool trace_cut;		  /* a hardware trace lost a part of unknown size */
};

#define WORRYING_LOSS_PERCENT 5

/* Warns if that share of @all records or more was @lost. No rate applies if they @have_waits. */
void losses_warn(u64 lost, u64 all, bool have_waits);

#define LOSS_TALLY_COUNTERS 256

/* Starts zeroed. */
struct loss_tally {
	struct losses losses;
	u64 samples, round;
	/* By ID, as of its last throttle record. The kernel gives IDs in sequence, so few collide.
	 */
	struct throttled_counter {
		u64 id, time, samples, round;
		double rate; /* in samples a nanosecond, when it last ran; or 0 */
		bool stopped;
	} counters[LOSS_TALLY_COUNTERS];
};

/* How many of `words` the tally needs of such a record. */
size_t loss_tally_words(const struct perf_event_header *header);

/* Takes every record, in the order in which they are stored. */
void loss_tally_add(struct loss_tally *tally, const struct record_head *record);

#endif
