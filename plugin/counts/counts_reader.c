// SPDX-License-Identifier: GPL-2.0-only
/* Reads the tables of a counts file. Memory follows the rows read, not those announced. */
#include <inttypes.h>

#include <profgen/base/cursor.h>
#include <profgen/counts/periods.h>

#include "counts_tables.h"

/* A sample has 64 KiB at most, so no true stack comes near this. */
#define MAX_STACK_DEPTH 32768
#define MAX_PRECISION 3
#define SAVED_TRAITS                                                             \
	(EVENT_BRANCH_STACK | EVENT_CALL_CHAIN | EVENT_BRANCHES_ARE_CALL_STACK | \
	 EVENT_BRANCHES_FILTERED | EVENT_CHAINS_UNWOUND)

struct counts_reader {
	struct counts *counts;
	struct event *event; /* the last one */
	string_vector commands;
	struct error *error; /* the first */

	/* The table in hand. */
	const struct table_kind *kind;
	struct cursor columns[MAX_COLUMNS];
	u64 last[MAX_COLUMNS]; /* of the columns that hold steps */
	size_t column;
	VECTOR(u32) depths; /* of the nodes of a tree */
};

struct table_kind {
	enum counts_tag tag;
	const char *name;
	size_t columns;
	void (*read_row)(struct counts_reader *reader);
};

struct error *counts_corrupt(const char *reason)
{
	return error_failure("the file is corrupt (%s); copy or make it again, or leave it out",
			     reason);
}

/* Returns whether all is still well. */
static bool require(struct counts_reader *reader, bool condition, const char *fault)
{
	struct buffer reason __buffer = {};

	if (likely(condition) || reader->error)
		return !reader->error;
	if (reader->kind)
		buffer_printf(&reason, "in its %s, ", reader->kind->name);
	buffer_add_string(&reason, fault);
	reader->error = counts_corrupt(buffer_text(&reason));
	return false;
}

/* Unlike in DWARF, bits beyond the 64th are a fault. Yields 0 for a number that is refused. */
static u64 read_number(struct counts_reader *reader, struct cursor *cursor, u64 most)
{
	const u8 *start = cursor->at;
	u64 number = cursor_uleb(cursor);
	size_t size = cursor->at - start;
	bool fits = size < 10 || (size == 10 && start[9] <= 1);

	if (likely(!cursor->failed && fits && number <= most))
		return number;
	require(reader, false, cursor->failed ? "a number is missing" : "a number is out of range");
	return 0;
}

static u64 get(struct counts_reader *reader, u64 most)
{
	return read_number(reader, &reader->columns[reader->column++], most);
}

static u64 get_count(struct counts_reader *reader)
{
	u64 count = get(reader, UINT64_MAX);

	require(reader, count, "a count is 0");
	return count;
}

static u64 get_step(struct counts_reader *reader)
{
	u64 *last = &reader->last[reader->column];

	return *last += unzigzag(get(reader, UINT64_MAX));
}

static u32 get_node(struct counts_reader *reader, size_t nodes)
{
	u64 number = get_step(reader);

	return require(reader, number <= nodes, "a frame or path is unknown") ? number : 0;
}

static place_t checked(struct counts_reader *reader, place_t place)
{
	u32 object = place_object(place);

	return require(reader, object ? object < reader->counts->objects.count : !place,
		       "a place is in no object") ?
		       place :
		       0;
}

static place_t get_place_near(struct counts_reader *reader, place_t base)
{
	return checked(reader, base + unzigzag(get(reader, UINT64_MAX)));
}

/* Pools the next text of the column, which has to sort after @previous unless that is NULL. */
static const char *get_text(struct counts_reader *reader, const char *previous)
{
	struct cursor *column = &reader->columns[reader->column];
	const char *text = string_pool_add(&reader->counts->strings, cursor_string(column));

	require(reader, !column->failed, "a text has no end");
	return require(reader, !previous || strcmp(previous, text) < 0, "texts are out of order") ?
		       text :
		       NULL;
}

/* Adds a copy of @row to @table, which must not have its key yet. */
#define add_row(reader, table, row)                                             \
	({                                                                      \
		__auto_type row_ = (row);                                       \
		size_t before_ = (table)->count;                                \
                                                                                \
		*table_get(table, &row_.key) = row_;                            \
		require(reader, (table)->count > before_, "a row comes twice"); \
	})

static void read_object(struct counts_reader *reader)
{
	struct counts *counts = reader->counts;
	enum object_kind kind = get(reader, OBJECT_MODULE);
	bool in_kernel = get(reader, 1);
	u64 window = get(reader, UINT64_MAX >> PLACE_OFFSET_BITS) << PLACE_OFFSET_BITS;
	u64 fingerprint = get(reader, UINT64_MAX), id_size = get(reader, BUILD_ID_MAX);
	const u8 *id_bytes =
		id_size ? cursor_bytes(&reader->columns[reader->column], id_size) : NULL;
	struct build_id id = build_id_from(id_bytes, id_bytes ? id_size : 0);
	struct object_key key = { .build_id = id, .window = window, .fingerprint = fingerprint };
	u32 expected = counts->objects.count, number = 0;
	const char *path = NULL;

	reader->column++;
	require(reader, kind != OBJECT_UNMAPPED, "a kind is 0");
	require(reader, id.size == id_size, "a build ID is cut or zero");
	for (u64 paths = get(reader, id.size ? UINT64_MAX : 1);
	     paths-- && (path = get_text(reader, path));) {
		reader->error = counts_add_object(counts, kind, path, key, &number);
		require(reader, number == expected, "a row comes twice");
	}
	if (require(reader, number, "an object has no path"))
		counts->objects.items[number].in_kernel = in_kernel;
}

static void read_name(struct counts_reader *reader)
{
	struct host_name name = { .key.place = checked(reader, get_step(reader)) };

	name.start = name.key.place - get(reader, place_offset(name.key.place));
	name.name = get_text(reader, NULL);
	require(reader, name.key.place, "a place is in no object");
	add_row(reader, &reader->counts->names, name);
}

static void note_depth(struct counts_reader *reader, u32 parent, u32 most)
{
	u32 depth = parent ? reader->depths.items[parent - 1] + 1 : 1;

	vector_push(&reader->depths, depth);
	require(reader, depth <= most, "a stack or a path is too long");
}

static void read_frame(struct counts_reader *reader)
{
	struct counts *counts = reader->counts;
	struct frame_key key;

	key.caller = get_node(reader, counts->frames.count);
	key.place = checked(reader, get_step(reader));
	key.is_return = get(reader, 1);
	note_depth(reader, key.caller, MAX_STACK_DEPTH);
	add_row(reader, &counts->frames, (struct frame){ key });
}

static void read_path(struct counts_reader *reader)
{
	struct counts *counts = reader->counts;
	struct path_key key;

	key.newer = get_node(reader, counts->paths.count);
	key.target = get_place_near(reader, key.newer ? counts_path(counts, key.newer)->source : 0);
	key.source = get_place_near(reader, key.target);
	key.mispredicted = get(reader, 1);
	note_depth(reader, key.newer, MAX_PATH_ENTRIES);
	add_row(reader, &counts->paths, (struct path_entry){ key });
}

static void read_command(struct counts_reader *reader)
{
	string_vector *commands = &reader->commands;
	const char *command = get_text(reader, commands->count ? *vector_last(commands) : NULL);

	vector_push(commands, command);
}

static void read_losses(struct counts_reader *reader)
{
	struct counts *counts = reader->counts;

	counts->recorded = get(reader, UINT64_MAX);
	counts->lost = get(reader, UINT64_MAX);
	counts->knows_lost = get(reader, 1);
	counts->throttles = get(reader, UINT64_MAX);
	counts->throttled = get(reader, counts->throttles ? UINT64_MAX : 0);
	counts->knows_throttles = get(reader, 1);
}

static void read_event(struct counts_reader *reader)
{
	const char *name = get_text(reader, reader->event ? reader->event->name : NULL);

	reader->column++;
	if (!name)
		return;

	struct event *event = counts_add_event(reader->counts, name);

	reader->event = event;
	event->type = get(reader, UINT32_MAX);
	event->config = get(reader, UINT64_MAX);
	event->precision = get(reader, MAX_PRECISION);
	event->traits = get(reader, SAVED_TRAITS);
	event->seen = event->counted = get(reader, UINT64_MAX);
	event->empty_stacks = get(reader, event->counted);
	array_for_each(stacks, event->chain_faults)
		*stacks = get(reader, event->counted);
}

static void read_share(struct counts_reader *reader)
{
	struct event *event = reader->event;
	struct object_share share = { .key.object =
					      get(reader, reader->counts->objects.count - 1) };

	share.hits = get(reader, event->counted);
	share.branch_stacks = get(reader, event->counted);
	add_row(reader, &event->shares, share);
}

static void read_sample(struct counts_reader *reader)
{
	struct event *event = reader->event;
	struct sample_key key = {};

	if (!require(reader, reader->commands.count, "there is no command"))
		return;
	key.ip = checked(reader, get_step(reader));
	key.exact = get(reader, 1);
	key.path = get_node(reader, reader->counts->paths.count);
	key.caller = get_node(reader, reader->counts->frames.count);
	key.command = reader->commands.items[get(reader, reader->commands.count - 1)];

	u64 samples = get_count(reader);
	u64 period = samples * get(reader, UINT64_MAX / (samples ?: 1));

	period += get(reader, min(samples - 1, UINT64_MAX - period));
	require(reader, !key.path || (!key.exact && event->traits & EVENT_BRANCH_STACK),
		"a path is out of place");
	add_row(reader, &event->samples, ((struct sample_count){ key, samples, period }));
}

static void read_branch(struct counts_reader *reader)
{
	struct event *event = reader->event;
	struct branch_count branch = {};

	branch.key.target = checked(reader, get_step(reader));
	branch.key.source = get_place_near(reader, branch.key.target);
	branch.key.run = get(reader, UINT32_MAX);
	branch.count = get_count(reader);
	branch.mispredictions = get(reader, branch.count);
	if (reader->kind->tag == TAG_INTERRUPTIONS) {
		branch.key.interruption = get(reader, UINT16_MAX);
		require(reader, branch.key.interruption, "a branch is not interrupted");
	}
	require(reader,
		branch.key.run >= RUN_REPEATED ||
			branch.key.run <= PLACE_OFFSET_MASK - place_offset(branch.key.target),
		"a run leaves its object");
	require(reader, event->traits & EVENT_BRANCH_STACK, "the event has no branch stacks");
	add_row(reader, &event->branches, branch);
}

static void read_unwinding(struct counts_reader *reader)
{
	struct object_share wanted = { .key.object = get(reader, UINT64_MAX) };
	struct object_share *share = table_find(&reader->event->shares, &wanted.key);

	if (!require(reader, share, "an object has no share") || !share)
		return;
	require(reader, !share->unwound && !share->frameless, "a row comes twice");
	share->unwound = get(reader, share->branch_stacks);
	share->frameless = get(reader, share->branch_stacks - share->unwound);
	require(reader, share->unwound || share->frameless, "a count is 0");
}

static void read_context(struct counts_reader *reader)
{
	struct event *event = reader->event;
	struct context_count context;

	context.key.caller = get_node(reader, reader->counts->frames.count);
	context.key.source = checked(reader, get_step(reader));
	context.key.target = get_place_near(reader, context.key.source);
	context.key.run = get(reader, UINT32_MAX);
	context.count = get_count(reader);
	require(reader,
		context.key.run == RUN_UNKNOWN ||
			context.key.run <= place_offset(context.key.source),
		"a run leaves its object");
	require(reader, event_has_both_stacks(event), "the event lacks a stack");
	add_row(reader, &event->contexts, context);
}

static void read_branch_periods(struct counts_reader *reader)
{
	struct branch_weight periods;

	periods.all = get(reader, UINT64_MAX);
	periods.mispredicted = get(reader, periods.all);
	reader->event->periods_vary = true;
	vector_push(&reader->event->branch_periods, periods);
}

static void read_context_periods(struct counts_reader *reader)
{
	u64 periods = get(reader, UINT64_MAX);

	reader->event->periods_vary = true;
	vector_push(&reader->event->context_periods, periods);
}

static const struct table_kind table_kinds[] = {
	{ TAG_OBJECTS, "objects", 8, read_object },
	{ TAG_NAMES, "names", 3, read_name },
	{ TAG_FRAMES, "frames", 3, read_frame },
	{ TAG_PATHS, "paths", 4, read_path },
	{ TAG_COMMANDS, "commands", 1, read_command },
	{ TAG_LOSSES, "losses", 6, read_losses },
	{ TAG_EVENT, "events", 7 + CHAIN_FAULTS, read_event },
	{ TAG_SHARES, "shares", 3, read_share },
	{ TAG_SAMPLES, "samples", 8, read_sample },
	{ TAG_BRANCHES, "branches", 5, read_branch },
	{ TAG_UNWINDING, "unwinding", 3, read_unwinding },
	{ TAG_CONTEXTS, "contexts", 5, read_context },
	{ TAG_INTERRUPTIONS, "interruptions", 6, read_branch },
	{ TAG_BRANCH_PERIODS, "periods of branches", 2, read_branch_periods },
	{ TAG_CONTEXT_PERIODS, "periods of contexts", 1, read_context_periods },
};

static bool start_table(struct counts_reader *reader, u64 tag)
{
	u64 previous = reader->kind ? reader->kind->tag : 0;

	reader->kind = NULL;
	array_for_each(kind, table_kinds)
		if (kind->tag == tag)
			reader->kind = kind;
	/* To pass over it would lose counts without a word. */
	if (!reader->kind && !reader->error)
		reader->error =
			error_failure("the file has a table that we do not know, number %" PRIu64
				      "; use a newer perf-profgen",
				      tag);
	reader->depths.count = 0;
	memset(reader->last, 0, sizeof(reader->last));
	return require(reader,
		       tag == TAG_EVENT || (tag > previous && (tag < TAG_EVENT || reader->event)),
		       "the table is out of order") &&
	       reader->kind;
}

static void read_table(struct counts_reader *reader, struct cursor *tables)
{
	if (!start_table(reader, read_number(reader, tables, UINT64_MAX)))
		return;

	const struct table_kind *kind = reader->kind;
	bool single = kind->tag == TAG_EVENT || kind->tag == TAG_LOSSES;
	u64 rows = read_number(reader, tables, single ? 1 : UINT32_MAX - 1);

	require(reader, rows, "there are no rows");
	require(reader, read_number(reader, tables, UINT64_MAX) == kind->columns,
		"the number of columns is wrong");
	for (size_t i = 0; i < kind->columns; i++)
		reader->columns[i] = cursor_slice(tables, read_number(reader, tables, UINT64_MAX));
	require(reader, !tables->failed, "a column is cut");
	for (; rows && !reader->error; rows--) {
		reader->column = 0;
		kind->read_row(reader);
	}
	for (size_t i = 0; i < kind->columns; i++)
		require(reader, !cursor_left(&reader->columns[i]), "a column is too long");
}

/* Sums saturate, so these hold under any weight. */
static void check_totals(struct counts_reader *reader, const struct event *event)
{
	u64 hits = 0, samples = 0;

	table_for_each(share, &event->shares)
		accumulate(&hits, share->hits);
	table_for_each(row, &event->samples)
		accumulate(&samples, row->samples);
	require(reader, hits == event->counted && samples == event->counted,
		"the samples of an event do not add up");
	require(reader,
		!event->periods_vary || (event->branch_periods.count == event->branches.count &&
					 event->context_periods.count == event->contexts.count),
		"the periods of an event do not match its rows");
}

struct error *counts_tables_read(const void *bytes, size_t size, struct counts *counts)
{
	struct counts_reader reader = { .counts = counts };
	struct cursor tables = cursor_over(bytes, size);
	u64 samples = 0;

	while (cursor_left(&tables) && !reader.error)
		read_table(&reader, &tables);
	reader.kind = NULL;
	require(&reader, counts->events.count, "it has no event");
	vector_for_each(event, &counts->events) {
		check_totals(&reader, *event);
		accumulate(&samples, (*event)->seen);
		if (!reader.error)
			periods_recover(*event);
	}
	counts->recorded = max(counts->recorded, samples);
	vector_deinit(&reader.commands);
	vector_deinit(&reader.depths);
	return reader.error;
}
