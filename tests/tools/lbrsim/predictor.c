// SPDX-License-Identifier: GPL-2.0-only
#include "predictor.h"

enum {
	HISTORY_MASK = 0xfff,
	PERCEPTRON_MARGIN = 60,
};

/* Each of these two returns its prediction, and then learns. */
static bool gshare(struct predictor *predictor, uint64_t address, bool taken)
{
	uint8_t *counter = &predictor->gshare[(address ^ (predictor->history & HISTORY_MASK)) %
					      GSHARE_COUNTERS];
	bool predicted = *counter >= 2;

	*counter += taken ? *counter < 3 : -(*counter > 0);
	return predicted;
}

static bool perceptron(struct predictor *predictor, uint64_t address, bool taken)
{
	int16_t *weights = predictor->perceptrons[address % PERCEPTRONS];
	uint64_t inputs = predictor->history << 1 | 1;
	int sum = 0;

	for (int i = 0; i < PERCEPTRON_INPUTS; i++)
		sum += inputs >> i & 1 ? weights[i] : -weights[i];
	if ((taken ? sum : -sum) <= PERCEPTRON_MARGIN)
		for (int i = 0; i < PERCEPTRON_INPUTS; i++)
			weights[i] += (inputs >> i & 1) == taken ? 1 : -1;
	return sum > 0;
}

bool predictor_misses(struct predictor *predictor, bool by_perceptron, uint64_t address, bool taken)
{
	bool predicted = (by_perceptron ? perceptron : gshare)(predictor, address, taken);

	predictor->history = predictor->history << 1 | taken;
	return predicted != taken;
}
