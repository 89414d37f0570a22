// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include <profgen/binary/name_suffix.h>
#include <profgen/counts/event_name.h>

#include "check.h"

static void events_fit_by_their_parts(void)
{
	CHECK(event_name_fits("CYCLES", "cycles:upp"));
	CHECK(event_name_fits("cycles:ppu", "cycles:upp"));
	CHECK(event_name_fits("cycles:P", "cpu_core/cycles:P/"));
	CHECK(event_name_fits("cycles:P", "cpu_atom/cycles/P"));
	CHECK(event_name_fits("page-faults", "page-faults/period=1/"));
	CHECK(!event_name_fits("cycles:k", "cycles:u"));
	CHECK(!event_name_fits("cpu", "cpu-clock"));
	CHECK(!event_name_fits("cpu_core/cycles/", "cpu_atom/cycles/"));
	CHECK(!event_name_fits("sched", "sched:sched_switch"));
	CHECK(event_name_halves("cpu_core/cycles:u/", "cpu_atom/cycles/u"));
	CHECK(!event_name_halves("cpu_core/cycles/", "cpu_atom/instructions/"));
	CHECK(event_name_halves("armv8_pmuv3_0/cycles/u", "armv8_pmuv3_1/cycles:u/"));
	CHECK(event_name_halves("apple_icestorm_pmu/cycles/", "apple_firestorm_pmu/cycles/"));
	CHECK(!event_name_halves("uncore_imc_0/cas_count_read/", "uncore_imc_1/cas_count_read/"));
	CHECK(event_name_fits("br_retired", "armv9_cortex_a510/br_retired,period=7/u"));
	CHECK(event_name_fits("armv8_cortex_a53", "armv8_cortex_a53/cycles/"));
	CHECK(!event_name_fits("armv8_cortex_a5/cycles/", "armv8_cortex_a53/cycles/"));
}

static void only_two_suffixes_are_dropped(void)
{
	CHECK(canonical_length("f.llvm.123") == 1);
	CHECK(canonical_length("f.part.0.llvm.123") == 1);
	CHECK(canonical_length("f.part.0.cold") == strlen("f.part.0.cold"));
	CHECK(canonical_length("f.__uniq.7.llvm.1") == strlen("f.__uniq.7"));
}

static void each_reader_drops_its_own_suffixes(void)
{
	CHECK(unsplit_length("_Z1fv.resume.llvm.1") == strlen("_Z1fv"));
	CHECK(unsplit_length("main.resume") == strlen("main.resume"));
	CHECK(whole_function_length("f.constprop.0.isra.0.cold") == 1);
	CHECK(whole_function_length("f.isra.0.constprop.0") == strlen("f.isra.0"));
	CHECK(gcc_lookup_length("f.isra.0.constprop.0.cold") == 1);
	CHECK(gcc_lookup_length("f._omp_fn.0.part.1") == strlen("f._omp_fn.0"));
	CHECK(lasting_length("f.__uniq.7.resume") == 1);
	CHECK(lasting_length("f.cold") == 1);
	CHECK(lasting_length("main.part") == strlen("main.part"));
	CHECK(lasting_length(".cold") == strlen(".cold"));
}

int main(void)
{
	events_fit_by_their_parts();
	only_two_suffixes_are_dropped();
	each_reader_drops_its_own_suffixes();
	return 0;
}
