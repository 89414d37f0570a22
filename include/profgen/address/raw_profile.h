/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile by link-time address, before any symbolization: how often ranges of instructions ran,
 * and how often branches were taken. A zeroed one is empty.
 */
#ifndef PROFGEN_RAW_PROFILE_H
#define PROFGEN_RAW_PROFILE_H

#include <profgen/address/object_counts.h>
#include <profgen/counts/account.h>

/* Stands for any address outside the binary's instructions, as in llvm-profgen. */
#define EXTERNAL_ADDRESS 1

/* A range from its first instruction to its last, or a branch from its source to its target. */
struct raw_count {
	struct raw_key {
		u64 from, to;
	} key;
	u64 count;
};

typedef TABLE(struct raw_count) raw_table;

struct raw_profile {
	raw_table ranges, branches;
};

void raw_profile_deinit(struct raw_profile *raw);

static inline bool raw_profile_is_empty(const struct raw_profile *raw)
{
	return !raw->ranges.count && !raw->branches.count;
}

void raw_table_add(raw_table *table, u64 from, u64 to, u64 count);

/* For rows that start with a struct raw_key. */
int raw_key_order(const void *left, const void *right);

/* Sorts both tables, and adds up rows pushed with one key. Then they can only be iterated. */
void raw_profile_seal(struct raw_profile *raw);

/*
 * Turns the weights of an object's counts back into numbers of samples. What rounding takes from a
 * small number goes to the next, so that thinly sampled code keeps its share.
 */
struct rescaler {
	double sample_weight; /* see object_counts.h */
	double carry;
};

u64 rescale(struct rescaler *rescaler, u64 weight);

/* Rescales a sorted table, and removes the rows that come to nothing. */
void raw_table_rescale(raw_table *table, struct rescaler *rescaler);

/* The same for both tables of a sealed profile. */
void raw_profile_rescale(struct raw_profile *raw, const struct object_counts *rows);

/* From branch stacks. Each entry has its weight, or its share of @period if that is not 0. */
__must_check struct error *raw_profile_from_branches(struct raw_profile *raw,
						     const struct profiled_binary *profiled,
						     u64 period, struct account *account);

/* Notes the samples of @profiled whose branch stacks say nothing of it. */
void account_for_branch_stacks(const struct profiled_binary *profiled, struct account *account);

/* From sampled IPs. Each adds its own weight, times @weight, to a range of one instruction. */
void raw_profile_from_ips(struct raw_profile *raw, const struct profiled_binary *profiled,
			  u64 weight, struct account *account);

#endif
