// SPDX-License-Identifier: GPL-2.0-only
/* A profile for LLVM or GCC, as `check` reads it. */
#include <profgen/check/profile_reader.h>
#include <profgen/check/staleness.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct outline profile __cleanup(outline_deinit) = {}, same __cleanup(outline_deinit) = {};
	struct staleness staleness = {};

	error_destroy(profile_read(&profile, cursor_over(data, size)));
	error_destroy(profile_read(&same, cursor_over(data, size)));
	staleness_find(&staleness, &profile, &same);
	require(!staleness.stale_weight);
	vector_deinit(&staleness.functions);
	return 0;
}
