/* SPDX-License-Identifier: GPL-2.0-only */
/* Two models of how a processor predicts conditional branches. A zeroed one is ready. */
#ifndef LBRSIM_PREDICTOR_H
#define LBRSIM_PREDICTOR_H

#include <stdbool.h>
#include <stdint.h>

enum {
	GSHARE_COUNTERS = 1 << 14,
	PERCEPTRONS = 1021,
	PERCEPTRON_INPUTS = 24,
};

struct predictor {
	uint64_t history;
	uint8_t gshare[GSHARE_COUNTERS];
	int16_t perceptrons[PERCEPTRONS][PERCEPTRON_INPUTS];
};

/* Returns whether it would have missed the branch at @address, and then learns from it. */
bool predictor_misses(struct predictor *predictor, bool by_perceptron, uint64_t address,
		      bool taken);

#endif
