// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "block_weight.h"

/* An instruction's time varies so much that no number of its samples is worth more than this. */
#define MAX_WORTH 1.0
/* Samples beyond this many times those expected, and a few for chance, are a stall. */
#define STALL_RATIO 3
#define STALL_SLACK 2
/* A block's first instruction pays for mispredictions and for misses in the instruction cache. */
#define FIRST_TRUST 0.5
#define ROUNDS 8

struct timing {
	double cost;  /* a simple instruction's is 1 */
	double trust; /* less where the time depends on the data */
};

static struct timing timing_of(const struct instruction *insn)
{
	static const struct timing by_work[] = {
		[WORK_SIMPLE] = { 1, 1 },
		[WORK_MEMORY] = { 1.5, 0.7 },
		[WORK_SLOW] = { 20, 0.05 },
		[WORK_UNBOUNDED] = { 100, 0.01 },
	};

	switch (insn->kind) {
	case INSN_NOP:
	case INSN_PREFIX:
		return (struct timing){ 0.5, 1 };
	case INSN_CALL:
	case INSN_RETURN:
		return (struct timing){ 2, 1 };
	case INSN_INDIRECT_CALL:
	case INSN_INDIRECT_JUMP:
		return (struct timing){ 4, 1 };
	default:
		return by_work[insn->work];
	}
}

/* Weighs the instructions by how well they fit @runs, the latest guess. */
static struct block_weight weigh(const struct block *block, const u64 *samples, double runs,
				 bool trim)
{
	struct block_weight sum = {};

	for (u32 i = 0; i < block->count; i++) {
		struct timing timing = timing_of(&block->first[i]);
		double seen = (double)samples[i], expected = runs * timing.cost;
		double trust =
			timing.trust * (i ? 1 : FIRST_TRUST) * MAX_WORTH / (MAX_WORTH + expected);

		sum.samples +=
			trust * (trim ? min(seen, STALL_RATIO * expected + STALL_SLACK) : seen);
		sum.cost += trust * timing.cost;
	}
	return sum;
}

struct block_weight block_weight_of_time(const struct block *block, const u64 *samples,
					 double expected_runs)
{
	struct block_weight sum = weigh(block, samples, 0, false);

	for (int round = 0; round < (sum.samples > 0 ? ROUNDS : 1); round++)
		sum = weigh(block, samples, fmax(sum.samples / sum.cost, expected_runs), true);
	return sum;
}

struct block_weight block_weight_of_instructions(const struct block *block, const u64 *samples)
{
	struct block_weight sum = {};

	for (u32 i = 0; i < block->count; i++) {
		sum.samples += (double)samples[i];
		/* A prefix and its instruction are one, and the sample is on the prefix. */
		sum.cost += !i || block->first[i - 1].kind != INSN_PREFIX;
	}
	return sum;
}
