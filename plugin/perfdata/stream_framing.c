// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include <profgen/perfdata/stream_framing.h>

#define LOSSES_MAGIC 0x534553534f4c4750ULL /* "PGLOSSES" */

struct error *error_cut_short(const char *name)
{
	return error_failure(
		"%s is cut short, so it is not the whole recording; copy or record it again", name);
}

/* How much of the next record we read, as far as the part in hand tells. */
static size_t head_size(const struct stream_framing *framing)
{
	const struct perf_event_header *header = &framing->head.header;

	if (!framing->started)
		return STREAM_HEADER_SIZE;
	if (framing->have < sizeof(*header))
		return sizeof(*header);
	if (header->type == RECORD_TRACING_DATA)
		return sizeof(*header) + sizeof(u32);
	return sizeof(*header) +
	       sizeof(u64) * (header->type == RECORD_AUXTRACE ? 1 : loss_tally_words(header));
}

static void read_head(struct stream_framing *framing)
{
	const struct record_head *head = &framing->head;
	u64 magic;

	if (!framing->started) {
		memcpy(&magic, head, sizeof(magic));
		framing->foreign = magic != RECORDING_MAGIC || head->words[0] != STREAM_HEADER_SIZE;
		framing->started = true;
	} else if (head->header.size < framing->have) {
		framing->foreign = true;
	} else {
		framing->sampled |= perf_record_may_hold_samples(&head->header);
		framing->compressed |= perf_record_is_compressed(&head->header);
		loss_tally_add(&framing->tally, head);
		framing->skip = perf_record_size(&head->header) - framing->have;
	}
	framing->have = 0;
}

void stream_framing_feed(struct stream_framing *framing, const void *bytes, size_t size)
{
	for (size_t at = 0; at < size && !framing->foreign;) {
		u64 skipped = min(framing->skip, size - at);
		size_t taken = min(head_size(framing) - framing->have, size - at - skipped);

		framing->skip -= skipped;
		at += skipped;
		memcpy((u8 *)&framing->head + framing->have, (const u8 *)bytes + at, taken);
		framing->have += taken;
		at += taken;
		if (framing->have == head_size(framing))
			read_head(framing);
	}
}

struct losses stream_framing_losses(const struct stream_framing *framing)
{
	struct losses losses = framing->tally.losses;

	losses.all_seen = !framing->foreign && !framing->compressed;
	return losses;
}

bool stream_framing_feed_file(struct stream_framing *framing, int fd, u64 at, u64 size)
{
	char block[64 << 10];
	ssize_t got = 0;

	for (u64 end = saturating_add(at, size); at < end && !framing->foreign; at += got) {
		if ((got = pread(fd, block, min(end - at, sizeof(block)), (off_t)at)) <= 0)
			break;
		stream_framing_feed(framing, block, got);
	}
	return got >= 0;
}

/* It starts with a record header of size 0, at which a walk through the stream's copy stops. */
struct stored_losses {
	struct perf_event_header none;
	struct losses losses;
	u64 magic;
};

bool stream_framing_store_losses(const struct stream_framing *framing, int fd)
{
	struct stored_losses stored = { .losses = stream_framing_losses(framing),
					.magic = LOSSES_MAGIC };

	return write(fd, &stored, sizeof(stored)) == sizeof(stored);
}

struct losses stream_framing_stored_losses(int fd)
{
	struct stored_losses stored;
	off_t at = lseek(fd, 0, SEEK_END) - (off_t)sizeof(stored);

	if (pread(fd, &stored, sizeof(stored), at) != sizeof(stored) ||
	    stored.magic != LOSSES_MAGIC)
		return (struct losses){};
	return stored.losses;
}

struct error *stream_framing_check(const struct stream_framing *framing, const char *name)
{
	if (!framing->started && !framing->have)
		return error_failure(
			"%s is empty; did the recorder fail? To read a file, name it with -i",
			name);
	return !framing->foreign && (framing->skip || framing->have) ? error_cut_short(name) : NULL;
}
