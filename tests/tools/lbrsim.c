// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU user-mode plugin that plays the part of a PMU with a branch stack.
 *
 * It follows the branches that a real program takes and writes perf records (COMM, MMAP2, SAMPLE)
 * to OUT, and exact counts to OUT.truth. Control flow is real. Mispredictions and skid are models.
 * Run it through `simrecord`, which passes the settings and adds the perf.data header.
 */
#include <assert.h>
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lbrsim/exit.h"
#include "lbrsim/mapping.h"
#include "lbrsim/predictor.h"
#include "lbrsim/records.h"

/* Plugin API version 1 (QEMU 7.2); Debian 12 ships no header for it. */
int qemu_plugin_version = 1;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *tb, void (*callback)(unsigned, void *), int flags,
					  void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(void *tb);
void *qemu_plugin_tb_get_insn(void *tb, size_t index);
const uint8_t *qemu_plugin_insn_data(void *insn);
size_t qemu_plugin_insn_size(void *insn);
uint64_t qemu_plugin_insn_vaddr(void *insn);

enum {
	MAX_FRAMES = 4096,
	MAX_THREADS = 256,
	/* One instruction in so many stalls, and a late sample waits at most so long for one. */
	STALL_RARITY = 8,
	MAX_STALL_WAIT = 16,
};

/* These two are in simrecord's order. */
enum event {
	TAKEN,
	MISS_PRECISE,
	MISS_SKID,
	INSTRUCTIONS,
	SINGLE_BRANCH,
	EVENTS
};

enum skid_shape {
	SKID_UNIFORM,
	SKID_GEOMETRIC,
	SKID_LATE
};

/* One of QEMU's translation blocks: only its last instruction can branch. */
struct block {
	uint64_t runs, misses, last_target, end;
	enum exit_kind exit;
	unsigned count;
	struct mapping *mapping;
	struct block *next;
	uint64_t insn[];
};

/* A sample whose counter has overflowed. The numbers are of instructions. */
struct late_sample {
	bool pending, frozen;
	uint64_t age, skid, freeze;
	struct branch_stack stack; /* once frozen */
};

struct counter {
	int64_t left; /* occurrences before the next overflow */
	uint64_t total, period, last_period, last_time;
};

struct thread {
	uint64_t tid;
	struct block *previous;
	struct branch_stack stack;
	uint64_t instructions, frames[MAX_FRAMES];
	unsigned depth;
	struct counter counters[EVENTS];
	struct late_sample late;
	struct predictor predictor;
};

static struct {
	uint64_t period[EVENTS], max_skid, pid;
	int64_t max_freeze; /* -1: the stack runs on with the IP */
	enum skid_shape skid_shape;
	bool with_lbr, with_chain, with_flags, wrong_path, stalls, vary_period, perceptron, aarch64;
	bool previous_targets;
	char *truth_path;
} settings;

static uint64_t rng = UINT64_C(88172645463325252);
static bool forked;
static FILE *out;
static struct mapping *mappings;
static struct block *blocks;
static struct thread *threads[MAX_THREADS];
/* Guards mappings and blocks. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(1, "lbrsim");
	return memory;
}

static FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		err(1, "lbrsim: %s", path);
	return file;
}

static void close_output(FILE *file)
{
	if (ferror(file) || fclose(file))
		err(1, "lbrsim: cannot write");
}

static uint64_t random_below(uint64_t limit)
{
	assert(limit > 0);
	rng ^= rng << 13;
	rng ^= rng >> 7;
	rng ^= rng << 17;
	return rng % limit;
}

/* From 0 to limit, each less likely than the one before; the mean is about a quarter of limit. */
static uint64_t random_geometric(uint64_t limit)
{
	uint64_t steps = 0;

	while (random_below(limit + 4) >= 4)
		steps++;
	/* The distribution has no memory, so folding its tail back keeps the shape. */
	return steps % (limit + 1);
}

static uint64_t random_skid(void)
{
	switch (settings.skid_shape) {
	case SKID_GEOMETRIC:
		return random_geometric(settings.max_skid);
	case SKID_LATE:
		return settings.max_skid - random_geometric(settings.max_skid / 2);
	default:
		return random_below(settings.max_skid + 1);
	}
}

static struct sample sample_of(const struct thread *thread, enum event event, uint64_t ip)
{
	return (struct sample){ 1 + event, ip, thread->tid, thread->counters[event].last_period,
				.exact = event == TAKEN || event == MISS_PRECISE };
}

/* @thread's stack does not have this branch yet. */
static void write_single_branch(const struct thread *thread, uint64_t from, uint64_t to, bool taken,
				bool missed)
{
	struct sample sample = sample_of(thread, SINGLE_BRANCH, from);

	sample.stack = settings.previous_targets ? &thread->stack : NULL;
	records_add_single_branch(&sample, to, taken, missed);
}

static void write_sample(const struct thread *thread, enum event event, uint64_t ip)
{
	struct sample sample = sample_of(thread, event, ip);
	bool frozen = event == MISS_SKID && thread->late.frozen;

	sample.callers = settings.with_chain ? thread->frames : NULL;
	sample.caller_count = thread->depth;
	if (settings.with_lbr)
		sample.stack = frozen ? &thread->late.stack : &thread->stack;
	records_add_sample(&sample);
}

/* As with -F, the period follows the event's rate, here within a factor of 4 of the one given. */
static void adapt_period(struct counter *counter, uint64_t given, uint64_t time)
{
	uint64_t interval = time * given / counter->total;
	uint64_t wanted = counter->period * interval / (time - counter->last_time + 1);
	uint64_t period = (3 * counter->period + wanted + 2) / 4;

	counter->period = period > 4 * given ? 4 * given :
			  period > given / 4 ? period :
					       given / 4 + 1;
	counter->last_time = time;
}

/* The period is jittered by a few percent so that it cannot lock onto a loop. */
static bool due(struct thread *thread, enum event event, int64_t occurrences)
{
	struct counter *counter = &thread->counters[event];

	if (!counter->period)
		return false;
	counter->left -= occurrences;
	counter->total += occurrences;
	if (counter->left > 0)
		return false;
	counter->last_period = counter->period;
	if (settings.vary_period)
		adapt_period(counter, settings.period[event], thread->instructions);

	uint64_t period = counter->period;

	counter->left += (int64_t)(period - period / 16 + random_below(period / 8 + 1));
	return true;
}

/* An indirect branch is expected to go where it last went. */
static bool mispredicted(struct thread *thread, struct block *block, bool taken, uint64_t target)
{
	bool wrong = false;

	if (block->exit == CONDITIONAL) {
		wrong = predictor_misses(&thread->predictor, settings.perceptron, block->end,
					 taken);
	} else if (block->exit == INDIRECT_JUMP || block->exit == INDIRECT_CALL) {
		wrong = block->last_target != target;
		block->last_target = target;
	}
	return wrong;
}

static void push_branch(struct branch_stack *stack, uint64_t from, uint64_t to, bool missed)
{
	stack->entries[stack->pushed++ % MAX_DEPTH] = (struct perf_branch_entry){
		.from = from,
		.to = to,
		.mispred = settings.with_flags && missed,
		.predicted = settings.with_flags && !missed,
		.spec = settings.wrong_path ? PERF_BR_NON_SPEC_CORRECT_PATH : PERF_BR_SPEC_NA,
	};
}

/* QEMU runs no wrong path, so up to two recent branches stand in for those on it. */
static void push_wrong_path(struct branch_stack *stack)
{
	for (uint64_t n = stack->pushed < MAX_DEPTH ? 0 : random_below(3); n; n--) {
		struct perf_branch_entry entry = stack->entries[random_below(MAX_DEPTH)];

		entry.spec = PERF_BR_SPEC_WRONG_PATH;
		stack->entries[stack->pushed++ % MAX_DEPTH] = entry;
	}
}

static void start_late_sample(struct late_sample *late)
{
	late->pending = true;
	late->frozen = false;
	late->age = 0;
	late->skid = random_skid();
	late->freeze = settings.max_freeze < 0 ? UINT64_MAX : random_below(settings.max_freeze + 1);
}

/* Which instructions stall is arbitrary, but they are the same each time. */
static bool stalls(uint64_t address)
{
	return (address * UINT64_C(0x9e3779b97f4a7c15) >> 40) % STALL_RARITY == 0;
}

static void advance_late_sample(struct thread *thread, uint64_t ip)
{
	struct late_sample *late = &thread->late;

	if (late->age == late->freeze) {
		late->stack = thread->stack;
		late->frozen = true;
	}
	if (late->age >= late->skid &&
	    (!settings.stalls || stalls(ip) || late->age == late->skid + MAX_STALL_WAIT)) {
		write_sample(thread, MISS_SKID, ip);
		late->pending = false;
	}
	late->age++;
}

static void track_stack(struct thread *thread, const struct block *block, uint64_t target)
{
	if ((block->exit == CALL || block->exit == INDIRECT_CALL) && thread->depth < MAX_FRAMES)
		thread->frames[thread->depth++] = block->end;
	if (block->exit != RETURN)
		return;
	/* longjmp and exceptions leave frames behind, so a return may drop several. */
	for (unsigned i = thread->depth; i > 0; i--) {
		if (thread->frames[i - 1] == target) {
			thread->depth = i - 1;
			return;
		}
	}
}

static void retire_branch(struct thread *thread, struct block *block, uint64_t target)
{
	uint64_t from = block->insn[block->count - 1];
	bool taken = block->exit != CONDITIONAL || target != block->end;
	bool missed = mispredicted(thread, block, taken, target);

	if (due(thread, SINGLE_BRANCH, 1))
		write_single_branch(thread, from, target, taken, missed);
	if (taken)
		push_branch(&thread->stack, from, target, missed);
	block->misses += missed;
	if (missed && due(thread, MISS_PRECISE, 1))
		write_sample(thread, MISS_PRECISE, from);
	if (missed && due(thread, MISS_SKID, 1))
		start_late_sample(&thread->late);
	track_stack(thread, block, target);
	/* With call chains, the leaf frame must agree with the newest branch's target. */
	if (taken && due(thread, TAKEN, 1))
		write_sample(thread, TAKEN, settings.with_chain ? target : from);
	if (missed && settings.wrong_path)
		push_wrong_path(&thread->stack);
}

static struct thread *thread_of(unsigned vcpu)
{
	if (vcpu >= MAX_THREADS)
		errx(1, "lbrsim: more than %d threads", MAX_THREADS);
	if (!threads[vcpu]) {
		struct thread *thread = allocate(sizeof(*thread));

		thread->tid = settings.pid + vcpu;
		for (int event = 0; event < EVENTS; event++)
			thread->counters[event] =
				(struct counter){ .left = (int64_t)settings.period[event],
						  .period = settings.period[event] };
		threads[vcpu] = thread;
	}
	return threads[vcpu];
}

static void on_run(unsigned vcpu, void *data)
{
	struct thread *thread = thread_of(vcpu);
	struct block *block = data;

	if (thread->previous && thread->previous->exit != NO_BRANCH)
		retire_branch(thread, thread->previous, block->insn[0]);
	thread->previous = block;
	block->runs++;
	thread->instructions += block->count;
	for (unsigned i = 0; thread->late.pending && i < block->count; i++)
		advance_late_sample(thread, block->insn[i]);
	if (due(thread, INSTRUCTIONS, block->count))
		write_sample(thread, INSTRUCTIONS, block->insn[random_below(block->count)]);
}

static struct mapping *mapping_of(uint64_t address)
{
	struct mapping *mapping;

	for (mapping = mappings; mapping; mapping = mapping->next)
		if (address >= mapping->start && address < mapping->end)
			return mapping;

	mapping = allocate(sizeof(*mapping));
	mapping_find(address, mapping);
	records_add_mapping(mapping);
	mapping->next = mappings;
	mappings = mapping;
	return mapping;
}

static void on_translate(uint64_t id, void *tb)
{
	size_t count = qemu_plugin_tb_n_insns(tb);
	void *last = qemu_plugin_tb_get_insn(tb, count - 1);
	struct block *block = allocate(sizeof(*block) + count * sizeof(block->insn[0]));

	(void)id;
	for (size_t i = 0; i < count; i++)
		block->insn[i] = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(tb, i));
	block->count = count;
	block->end = block->insn[count - 1] + qemu_plugin_insn_size(last);
	block->exit = (settings.aarch64 ? aarch64_exit : x86_exit)(qemu_plugin_insn_data(last));
	pthread_mutex_lock(&lock);
	block->mapping = mapping_of(block->insn[0]);
	block->next = blocks;
	blocks = block;
	pthread_mutex_unlock(&lock);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_run, 0, block);
}

static void on_guest_exit(uint64_t id, void *data)
{
	(void)id;
	(void)data;
	if (forked)
		return;
	close_output(out);

	FILE *truth = open_file(settings.truth_path, "we");

	for (const struct block *block = blocks; block; block = block->next)
		for (unsigned i = 0; block->runs && i < block->count; i++)
			fprintf(truth, "%" PRIx64 " %" PRIu64 " %" PRIu64 " %s\n",
				block->insn[i] - block->mapping->bias, block->runs,
				i == block->count - 1 ? block->misses : 0, block->mapping->path);
	close_output(truth);
}

/* Otherwise the child would write its copy of the buffer too. */
static void before_fork(void)
{
	fflush(out);
}

static void in_child(void)
{
	forked = true;
	records_mute();
}

static const char *text_setting(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		errx(1, "lbrsim: %s is not set; run this plugin through simrecord", name);
	return value;
}

static uint64_t setting(const char *name)
{
	return strtoull(text_setting(name), NULL, 0);
}

static void read_settings(void)
{
	settings.period[TAKEN] = setting("LBRSIM_TAKEN");
	settings.period[MISS_PRECISE] = setting("LBRSIM_MISS");
	settings.period[MISS_SKID] = setting("LBRSIM_MISS_SKID");
	settings.period[INSTRUCTIONS] = setting("LBRSIM_INSTRUCTIONS");
	settings.period[SINGLE_BRANCH] = setting("LBRSIM_SPE");
	settings.previous_targets = setting("LBRSIM_PREVIOUS_TARGETS");
	settings.max_skid = setting("LBRSIM_MAX_SKID");
	settings.skid_shape = setting("LBRSIM_SKID_SHAPE");
	settings.max_freeze = (int64_t)setting("LBRSIM_MAX_FREEZE");
	settings.with_flags = setting("LBRSIM_FLAGS");
	settings.wrong_path = setting("LBRSIM_WRONG_PATH");
	settings.stalls = setting("LBRSIM_STALLS");
	settings.vary_period = setting("LBRSIM_VARY_PERIOD");
	settings.perceptron = setting("LBRSIM_PERCEPTRON");
	settings.with_lbr = setting("LBRSIM_LBR");
	settings.with_chain = setting("LBRSIM_CHAIN");
	settings.pid = setting("LBRSIM_PID");
	if (asprintf(&settings.truth_path, "%s.truth", text_setting("LBRSIM_OUT")) < 0)
		err(1, "lbrsim");
}

/* `target_name` is the first member of QEMU's qemu_info_t. */
int qemu_plugin_install(uint64_t id, const char *const *target_name, int argc, char **argv)
{
	(void)argc;
	(void)argv;
	read_settings();
	settings.aarch64 = !strcmp(*target_name, "aarch64");
	rng += settings.pid;
	out = open_file(text_setting("LBRSIM_OUT"), "we");
	records_start(out,
		      &(struct record_settings){ .pid = settings.pid,
						 .first_id = setting("LBRSIM_FIRST_ID"),
						 .start_time = setting("LBRSIM_START_TIME"),
						 .slide = setting("LBRSIM_SLIDE"),
						 .depth = setting("LBRSIM_DEPTH") },
		      text_setting("LBRSIM_COMM"));
	if (pthread_atfork(before_fork, NULL, in_child))
		return -1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	qemu_plugin_register_atexit_cb(id, on_guest_exit, NULL);
	return 0;
}
