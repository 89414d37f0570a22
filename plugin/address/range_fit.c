// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/address/range_fit.h>
#include <profgen/base/message.h>

/* Sound hardware and the right binary stay far below this. */
#define WORRYING_PERCENT 10

enum range_fit range_fit_judge(struct code *code, u64 first, u64 last)
{
	if (!code_at(code, last))
		return RANGE_MISALIGNED;
	return code_run_limit(code, first, last) < last ? RANGE_CROSSES_BRANCH : RANGE_SOUND;
}

void range_fit_warn(const struct binary *binary, u64 bad, u64 all, const char *advice)
{
	if (percent(bad, all) > WORRYING_PERCENT)
		message_doubt(
			"%.0f%% of the ranges do not fit the code of %s; is it the binary that ran%s?",
			percent(bad, all), binary_path(binary), advice);
}
