/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows the record boundaries of a stream that arrives in pieces of any size, to tally its losses
 * and to tell whether it was cut short. It keeps no more than the head of one record.
 */
#ifndef PROFGEN_STREAM_FRAMING_H
#define PROFGEN_STREAM_FRAMING_H

#include <profgen/base/error.h>
#include <profgen/perfdata/loss_tally.h>

/* Starts zeroed. */
struct stream_framing {
	u64 skip;		 /* bytes left in the current record and its payload */
	struct record_head head; /* the start of the next one, so far */
	size_t have;
	bool started;	 /* the stream's own header has passed */
	bool sampled;	 /* a sample has come: plain, compressed or in a trace */
	bool compressed; /* some records were, so the tally lacks them */
	bool foreign;	 /* not a stream that we can follow; perf will judge it */
	struct loss_tally tally;
};

void stream_framing_feed(struct stream_framing *framing, const void *bytes, size_t size);

/* Feeds up to @size bytes of a file, from @at on. False, with errno, if it cannot be read. */
bool stream_framing_feed_file(struct stream_framing *framing, int fd, u64 at, u64 size);

struct losses stream_framing_losses(const struct stream_framing *framing);

/* The driver hands these to the plugin at the end of @fd, its copy of the stream's start. */
__must_check bool stream_framing_store_losses(const struct stream_framing *framing, int fd);
struct losses stream_framing_stored_losses(int fd);

/* Fails if the stream ended inside a record. */
__must_check struct error *stream_framing_check(const struct stream_framing *framing,
						const char *name);

/* The error for a file or a stream that lacks its end. */
__error struct error *error_cut_short(const char *name);

#endif
