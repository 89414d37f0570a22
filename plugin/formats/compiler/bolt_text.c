// SPDX-License-Identifier: GPL-2.0-only
/* BOLT's pre-aggregated text. In BOLT 22, only its B lines can hold mispredictions. */
#include <inttypes.h>

#include <profgen/models/bolt_model.h>

/* The name is one field, and there is no quoting. */
static void write_event(const char *name, struct buffer *out)
{
	buffer_add_string(out, *name ? "E " : "E _");
	for (; *name; name++)
		buffer_add(out, (u8)*name > ' ' && (u8)*name <= '~' ? name : "_", 1);
	buffer_add_string(out, "\n");
}

static void write_end(u64 address, struct buffer *out)
{
	if (address == NO_ADDRESS)
		buffer_add_string(out, " X:0");
	else
		buffer_printf(out, " %" PRIx64, address);
}

static void write_runs(char tag, const raw_table *runs, struct buffer *out)
{
	table_for_each(run, runs)
		buffer_printf(out, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", tag, run->key.from,
			      run->key.to, run->count);
}

static struct error *write_bolt(const void *data, struct buffer *out)
{
	const struct bolt_profile *profile = data;

	/* BOLT divides a block's samples by its length if the name has "instructions". */
	if (profile->estimated)
		write_event("estimated_instructions", out);
	if (profile->events)
		vector_for_each(event, profile->events)
			write_event((*event)->name, out);
	table_for_each(sample, &profile->samples)
		buffer_printf(out, "S %" PRIx64 " %" PRIu64 "\n", sample->key.from, sample->count);
	table_for_each(branch, &profile->branches) {
		buffer_add_string(out, "B");
		write_end(branch->key.from, out);
		write_end(branch->key.to, out);
		buffer_printf(out, " %" PRIu64 " %" PRIu64 "\n", branch->count,
			      branch->mispredictions);
	}
	table_for_each(trace, &profile->traces) {
		buffer_add_string(out, "T");
		write_end(trace->key.branch.from, out);
		buffer_printf(out, " %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", trace->key.branch.to,
			      trace->key.end, trace->count);
	}
	write_runs('F', &profile->inner_runs, out);
	write_runs('f', &profile->entered_runs, out);
	return NULL;
}

const struct format bolt_format = {
	.name = "bolt",
	.model = &bolt_model,
	.write = write_bolt,
	.names = { "*.preagg" },
	.suffix = ".preagg",
};
