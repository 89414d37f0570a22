// SPDX-License-Identifier: GPL-2.0-only
/* Writes the tables of a counts file, by column: like values deflate better together. */
#include "counts_tables.h"

struct counts_writer {
	struct buffer *out;
	string_vector commands; /* sorted */

	/* The table in hand. */
	struct buffer columns[MAX_COLUMNS];
	size_t rows, column;
};

static void start_row(struct counts_writer *writer)
{
	writer->rows++;
	writer->column = 0;
}

static struct buffer *next_column(struct counts_writer *writer)
{
	return &writer->columns[writer->column++];
}

static void put(struct counts_writer *writer, u64 number)
{
	buffer_add_uleb(next_column(writer), number);
}

/* @last is the column's previous value, and becomes this one. */
static void put_step(struct counts_writer *writer, u64 value, u64 *last)
{
	put(writer, zigzag(value - *last));
	*last = value;
}

static void add_text(struct buffer *column, const char *text)
{
	buffer_add(column, text, strlen(text) + 1);
}

static void end_table(struct counts_writer *writer, enum counts_tag tag)
{
	if (!writer->rows)
		return;
	buffer_add_uleb(writer->out, tag);
	buffer_add_uleb(writer->out, writer->rows);
	buffer_add_uleb(writer->out, writer->column);
	for (size_t i = 0; i < writer->column; i++) {
		buffer_add_uleb(writer->out, writer->columns[i].bytes.count);
		buffer_append(writer->out, &writer->columns[i]);
		buffer_deinit(&writer->columns[i]);
	}
	writer->rows = 0;
}

static void write_objects(struct counts_writer *writer, const struct counts *counts)
{
	for (size_t i = 1; i < counts->objects.count; i++) {
		const struct object *object = &counts->objects.items[i];
		const struct build_id *id = &object->key.build_id;

		start_row(writer);
		put(writer, object->kind);
		put(writer, object->in_kernel);
		put(writer, object->key.window >> PLACE_OFFSET_BITS);
		put(writer, object->key.fingerprint);
		put(writer, id->size);
		buffer_add(next_column(writer), id->bytes, id->size);
		put(writer, object->paths.count);

		struct buffer *paths = next_column(writer);

		vector_for_each(path, &object->paths)
			add_text(paths, *path);
	}
	end_table(writer, TAG_OBJECTS);
}

static void write_names(struct counts_writer *writer, const struct counts *counts)
{
	place_t place = 0;

	table_for_each(name, &counts->names) {
		start_row(writer);
		put_step(writer, name->key.place, &place);
		put(writer, name->key.place - name->start);
		add_text(next_column(writer), name->name);
	}
	end_table(writer, TAG_NAMES);
}

static void write_frames(struct counts_writer *writer, const struct counts *counts)
{
	u64 caller = 0, place = 0;

	table_for_each(frame, &counts->frames) {
		start_row(writer);
		put_step(writer, frame->key.caller, &caller);
		put_step(writer, frame->key.place, &place);
		put(writer, frame->key.is_return);
	}
	end_table(writer, TAG_FRAMES);
}

/* An entry's target lies shortly before the source of the newer one, and its source near by. */
static void write_paths(struct counts_writer *writer, const struct counts *counts)
{
	u64 newer = 0;

	table_for_each(entry, &counts->paths) {
		const struct path_key *key = &entry->key;
		place_t base = key->newer ? counts_path(counts, key->newer)->source : 0;

		start_row(writer);
		put_step(writer, key->newer, &newer);
		put(writer, zigzag(key->target - base));
		put(writer, zigzag(key->source - key->target));
		put(writer, key->mispredicted);
	}
	end_table(writer, TAG_PATHS);
}

static void list_commands(string_vector *commands, const struct counts *counts)
{
	TABLE(struct { const char *key; }) seen __table = {};

	vector_for_each(event, &counts->events)
		table_for_each(row, &(*event)->samples)
			table_get(&seen, &row->key.command);
	table_for_each(command, &seen)
		vector_push(commands, command->key);
	vector_sort(commands, string_order);
}

static void write_commands(struct counts_writer *writer)
{
	vector_for_each(command, &writer->commands) {
		start_row(writer);
		add_text(next_column(writer), *command);
	}
	end_table(writer, TAG_COMMANDS);
}

static void write_losses(struct counts_writer *writer, const struct counts *counts)
{
	if (!counts->knows_lost && !counts->knows_throttles && !counts->lost && !counts->throttles)
		return;
	start_row(writer);
	/* So that the parts of a recording with no losses add up to the bytes of the whole. */
	put(writer, counts->lost || counts->throttles ? counts->recorded : 0);
	put(writer, counts->lost);
	put(writer, counts->knows_lost);
	put(writer, counts->throttles);
	put(writer, counts->throttled);
	put(writer, counts->knows_throttles);
	end_table(writer, TAG_LOSSES);
}

static void write_event(struct counts_writer *writer, const struct event *event)
{
	start_row(writer);
	add_text(next_column(writer), event->name);
	put(writer, event->type);
	put(writer, event->config);
	put(writer, event->precision);
	put(writer, event->traits);
	put(writer, event->counted);
	put(writer, event->empty_stacks);
	array_for_each(stacks, event->chain_faults)
		put(writer, *stacks);
	end_table(writer, TAG_EVENT);
}

static void write_shares(struct counts_writer *writer, const struct event *event)
{
	table_for_each(share, &event->shares) {
		start_row(writer);
		put(writer, share->key.object);
		put(writer, share->hits);
		put(writer, share->branch_stacks);
	}
	end_table(writer, TAG_SHARES);
}

static void write_samples(struct counts_writer *writer, const struct event *event)
{
	u64 ip = 0, caller = 0, path = 0;

	table_for_each(row, &event->samples) {
		start_row(writer);
		put_step(writer, row->key.ip, &ip);
		put(writer, row->key.exact);
		put_step(writer, row->key.path, &path);
		put_step(writer, row->key.caller, &caller);
		put(writer,
		    vector_bisect(&writer->commands, known, strcmp(*known, row->key.command) < 0));
		put(writer, row->samples);
		/* With a fixed period, these two columns are constant. */
		put(writer, row->period / row->samples);
		put(writer, row->period % row->samples);
	}
	end_table(writer, TAG_SAMPLES);
}

static void write_branches(struct counts_writer *writer, const struct event *event,
			   enum counts_tag tag)
{
	place_t target = 0;

	table_for_each(row, &event->branches) {
		if (tag != (row->key.interruption ? TAG_INTERRUPTIONS : TAG_BRANCHES))
			continue;
		start_row(writer);
		put_step(writer, row->key.target, &target);
		put(writer, zigzag(row->key.source - row->key.target));
		put(writer, row->key.run);
		put(writer, row->count);
		put(writer, row->mispredictions);
		if (row->key.interruption)
			put(writer, row->key.interruption);
	}
	end_table(writer, tag);
}

static void write_unwinding(struct counts_writer *writer, const struct event *event)
{
	table_for_each(share, &event->shares) {
		if (!share->unwound && !share->frameless)
			continue;
		start_row(writer);
		put(writer, share->key.object);
		put(writer, share->unwound);
		put(writer, share->frameless);
	}
	end_table(writer, TAG_UNWINDING);
}

static void write_contexts(struct counts_writer *writer, const struct event *event)
{
	u64 caller = 0, source = 0;

	table_for_each(row, &event->contexts) {
		start_row(writer);
		put_step(writer, row->key.caller, &caller);
		put_step(writer, row->key.source, &source);
		put(writer, zigzag(row->key.target - row->key.source));
		put(writer, row->key.run);
		put(writer, row->count);
	}
	end_table(writer, TAG_CONTEXTS);
}

static void put_branch_periods(struct counts_writer *writer, const struct event *event,
			       bool interrupted)
{
	for (size_t i = 0; i < event->branch_periods.count; i++) {
		if (!!event->branches.items[i].key.interruption != interrupted)
			continue;
		start_row(writer);
		put(writer, event->branch_periods.items[i].all);
		put(writer, event->branch_periods.items[i].mispredicted);
	}
}

/* In the order that the rows have in the file. */
static void write_periods(struct counts_writer *writer, const struct event *event)
{
	put_branch_periods(writer, event, false);
	put_branch_periods(writer, event, true);
	end_table(writer, TAG_BRANCH_PERIODS);
	vector_for_each(periods, &event->context_periods) {
		start_row(writer);
		put(writer, *periods);
	}
	end_table(writer, TAG_CONTEXT_PERIODS);
}

void counts_tables_write(const struct counts *counts, struct buffer *out)
{
	struct counts_writer writer = { .out = out };

	list_commands(&writer.commands, counts);
	write_objects(&writer, counts);
	write_names(&writer, counts);
	write_frames(&writer, counts);
	write_paths(&writer, counts);
	write_commands(&writer);
	write_losses(&writer, counts);
	vector_for_each(event, &counts->events) {
		write_event(&writer, *event);
		write_shares(&writer, *event);
		write_samples(&writer, *event);
		write_branches(&writer, *event, TAG_BRANCHES);
		write_unwinding(&writer, *event);
		write_contexts(&writer, *event);
		write_branches(&writer, *event, TAG_INTERRUPTIONS);
		write_periods(&writer, *event);
	}
	vector_deinit(&writer.commands);
}
