// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "option_table.h"

#define HEADING(text)                                  \
	{                                              \
		.help = (text), .type = OPTION_HEADING \
	}
#define RUN(kind, member) .type = (kind), .offset = offsetof(struct options, member)
#define RECORD(kind, member) RUN(kind, record.member), .command = COMMAND_RECORD
#define FLAGS(kind, member) RUN(kind, flags.member), .command = COMMAND_FLAGS
#define PERF(kind) RUN(kind, perf_arguments)
#define PROFILE(kind, member, in_groups)                                                 \
	.type = (kind), .per_request = true, .offset = offsetof(struct request, member), \
	.groups = (in_groups)

#define CONTEXTS(kind, member) PROFILE(kind, symbolizer.contexts.member, OPTIONS_COMPILER)
#define SUMMARY(member) PROFILE(OPTION_LIMIT, symbolizer.thresholds.member, OPTIONS_COMPILER)
#define ANY 0

/* clang-format off */
const struct option_spec option_table[] = {
	HEADING("Input, for the whole run"),
	{ "perfdata", "i", "FILE", "a recording, or -; may be repeated (default: perf.data)",
	  RUN(OPTION_LIST, inputs) },
	{ "pid", NULL, "PID,...", "only these processes; record attaches to them", PERF(OPTION_PERF_IDS) },
	{ "tid", NULL, "TID,...", "only these threads", PERF(OPTION_PERF_IDS) },
	{ "comms", NULL, "NAME,...", "only these commands", PERF(OPTION_PERF_NAMES) },
	{ "cpu", NULL, "LIST", "only these CPUs", PERF(OPTION_PERF_VALUE) },
	{ "time", NULL, "START,STOP", "only this span of time", PERF(OPTION_PERF_VALUE) },
	{ "itrace", NULL, "OPTIONS", "how perf makes samples from a hardware trace",
	  PERF(OPTION_PERF_OPTIONAL_VALUE) },
	{ "kallsyms", NULL, "FILE", "the recorded kernel's /proc/kallsyms", PERF(OPTION_PERF_VALUE) },
	{ "force", "f", NULL, "read a recording that another user owns", PERF(OPTION_PERF_FLAG) },
	{ "symfs", NULL, "DIR", "the recorded paths lie under this folder", RUN(OPTION_STRING, symfs) },
	{ "debug-dir", NULL, "DIR", "also look here for debug files; may be repeated",
	  RUN(OPTION_LIST, debug_dirs) },
	{ "num-threads", NULL, "N", "threads to work on (default: one for each CPU, up to 4)",
	  RUN(OPTION_COUNT, threads) },

	HEADING("For record"),
	{ "duration", NULL, "SECONDS", "stop after so long", RECORD(OPTION_REAL, seconds) },
	{ "all-cpus", "a", NULL, "all processes, and the kernel", RECORD(OPTION_FLAG, all_cpus) },
	{ "cgroup", "G", "NAME", "the same, within one control group", RECORD(OPTION_STRING, cgroup) },
	{ "freq", "F", "HZ", "so many samples a second", RECORD(OPTION_COUNT, frequency) },
	{ "count", "c", "N", "a sample for every N events", RECORD(OPTION_COUNT, period) },
	{ "call-graph", NULL, "fp|dwarf|lbr|none", "the kind of call chain", RECORD(OPTION_STRING, call_graph) },
	{ "branch-any", "b", NULL, "branch stacks, by run-ahead if the processor has none",
	  RECORD(OPTION_FLAG, branch_stacks) },
	{ "burst-rate", NULL, "N", "run ahead N times for each second of CPU time",
	  RECORD(OPTION_COUNT, burst_rate) },
	{ "off-cpu", NULL, NULL, "also where threads wait, for wall-clock time", RECORD(OPTION_FLAG, off_cpu) },
	{ "misses", NULL, NULL, "branch misses too", RECORD(OPTION_FLAG, misses) },
	{ "mmap-pages", "m", "PAGES", "the size of perf's buffer for each CPU", RECORD(OPTION_STRING, mmap_pages) },

	HEADING("For flags"),
	{ "compiler", NULL, "COMMAND", "clang, GCC or rustc (default: $CC, or cc)", FLAGS(OPTION_STRING, compiler) },
	{ "probes", NULL, NULL, "clang: pseudo probes, which survive more edits", FLAGS(OPTION_FLAG, probes) },
	{ "thinlto", NULL, NULL, "clang: inline across files", FLAGS(OPTION_FLAG, thinlto) },
	{ "frame-pointers", NULL, NULL, "for call chains: views, contexts and estimates",
	  FLAGS(OPTION_FLAG, frame_pointers) },

	HEADING("Input for merge, beside its FILEs"),
	{ "weighted-input", NULL, "N,FILE", "count this file N times; may be repeated",
	  RUN(OPTION_LIST, merge.weighted) },
	{ "input-files", NULL, "LIST", "a FILE or N,FILE on each line; - is standard input",
	  RUN(OPTION_LIST, merge.lists) },

	HEADING("The binary, kept past --next"),
	{ "binary", NULL, "FILE", "the program or library (default: the recorded program)",
	  PROFILE(OPTION_LIST, binaries, ANY) },
	{ "debug-binary", NULL, "FILE", "the file with its DWARF (default: searched for)",
	  PROFILE(OPTION_STRING, debug_binary, ANY) },
	{ "dwp", NULL, "FILE", "its package of split DWARF (default: BINARY.dwp)",
	  PROFILE(OPTION_STRING, dwp, ANY) },
	{ "kernel", NULL, NULL, "it is vmlinux or a module (default: the recorded kernel)",
	  PROFILE(OPTION_FLAG, kernel, ANY) },

	HEADING("Each profile"),
	{ "output", "o", "FILE", "where to write it; - is standard output",
	  PROFILE(OPTION_STRING, output, ANY) },
	{ "format", NULL, "NAME", "the default follows the output's name",
	  PROFILE(OPTION_FORMAT, format, ANY) },
	{ "perf-event", NULL, "NAME", "use this event; may be repeated",
	  PROFILE(OPTION_LIST, events, ANY) },
	{ "perf-events", NULL, "NAME,...", "use these events together",
	  PROFILE(OPTION_EVENT_LIST, events, ANY) },
	{ "skid", NULL, "auto|none|N", "how far back to move inexact samples (default: auto)",
	  PROFILE(OPTION_SKID, skid.distance, OPTIONS_SKID) },
	{ "event-kind", NULL, "branch-miss|time|exact", "how the event skids (default: by its name)",
	  PROFILE(OPTION_CHOICE, skid.kind, OPTIONS_SKID) },
	{ "next", NULL, NULL, "start another profile, made in the same pass", .type = OPTION_NEXT },

	HEADING("Profiles for compilers"),
	{ "output-dir", NULL, "DIR", "write one for each hot object, in place of -o",
	  PROFILE(OPTION_STRING, output_dir, OPTIONS_ONE_BINARY) },
	{ "gcc-version", NULL, "N", "the GCC that will read it (default: the binary's)",
	  PROFILE(OPTION_COUNT, gcc_version, OPTIONS_COMPILER) },
	{ "leading-ip-only", NULL, NULL, "count each sample at its IP, as for branch misses",
	  PROFILE(OPTION_FLAG, symbolizer.leading_ip_only, OPTIONS_ONE_BINARY) },
	{ "estimate-edges", NULL, NULL, "bolt: make branches of plain samples (default 1)",
	  PROFILE(OPTION_FLAG, estimate_edges, OPTIONS_BOLT) },
	{ "bolt-version", NULL, "N", "bolt: the BOLT that will read it; 22 gets traces",
	  PROFILE(OPTION_COUNT, bolt_version, OPTIONS_BOLT) },
	{ "sample-period", NULL, "N", "let a sample stand for N events",
	  PROFILE(OPTION_COUNT, sample_period, OPTIONS_COMPILER) },
	{ "ignore-stack-samples", NULL, NULL, "use the branch stacks and not the call chains",
	  PROFILE(OPTION_FLAG, ignore_stack_samples, OPTIONS_COMPILER) },
	{ "use-dwarf-correlation", NULL, NULL, "use DWARF even if there are pseudo probes",
	  PROFILE(OPTION_FLAG, use_dwarf_correlation, OPTIONS_COMPILER) },
	{ "update-total-samples", NULL, NULL, "make totals the sums of the line counts",
	  PROFILE(OPTION_FLAG, symbolizer.update_total_samples, OPTIONS_COMPILER) },
	{ "trim-cold-profile", NULL, NULL, "leave out cold functions",
	  PROFILE(OPTION_FLAG, symbolizer.trim_cold_profile, OPTIONS_COMPILER) },
	{ "fill-zero-for-all-funcs", NULL, NULL, "write zeros for functions with no samples",
	  PROFILE(OPTION_FLAG, symbolizer.fill_zero_for_all_funcs, OPTIONS_COMPILER) },
	{ "populate-profile-symbol-list", NULL, NULL, "list every function, in extbinary",
	  PROFILE(OPTION_FLAG, symbolizer.populate_profile_symbol_list, OPTIONS_COMPILER) },
	{ "use-md5", NULL, NULL, "write hashes in place of names, in extbinary",
	  PROFILE(OPTION_FLAG, symbolizer.use_md5, OPTIONS_COMPILER) },
	{ "profile-summary-cutoff-hot", NULL, "PPM", "the share of counts that is hot (default: 990000)",
	  SUMMARY(hot_cutoff) },
	{ "profile-summary-cutoff-cold", NULL, "PPM", "the share that is not cold (default: 999999)",
	  SUMMARY(cold_cutoff) },
	{ "profile-summary-hot-count", NULL, "N", "the least hot count, in place of that share",
	  SUMMARY(hot_count) },
	{ "profile-summary-cold-count", NULL, "N", "the same for cold", SUMMARY(cold_count) },
	{ "show-density", NULL, NULL, "report the samples for each line",
	  PROFILE(OPTION_FLAG, show_density, OPTIONS_COMPILER) },
	{ "profile-density-threshold", NULL, "N", "warn below this density; 0: never warn of a thin profile",
	  PROFILE(OPTION_REAL, profile_density_threshold, OPTIONS_COMPILER) },
	{ "profile-density-cutoff-hot", NULL, "PPM", "the share of counts that it covers (default: 990000)",
	  PROFILE(OPTION_COUNT, profile_density_cutoff_hot, OPTIONS_COMPILER) },
	{ "skip-symbolization", NULL, NULL, "write ranges and branches by address",
	  PROFILE(OPTION_FLAG, skip_symbolization, OPTIONS_COMPILER) },
	{ "unsymbolized-profile", "up", "FILE", "read such a file instead of a recording",
	  PROFILE(OPTION_STRING, unsymbolized_profile, OPTIONS_COMPILER) },
	{ "use-offset", NULL, NULL, "its addresses count from the code's start (default: 1)",
	  PROFILE(OPTION_FLAG, use_offset, OPTIONS_COMPILER) },
	{ "use-first-loadable-segment-as-base", NULL, NULL, "they count from the first segment instead",
	  PROFILE(OPTION_FLAG, use_first_loadable_segment_as_base, OPTIONS_COMPILER) },

	HEADING("Calling contexts and pseudo probes"),
	{ "csspgo-preinliner", NULL, NULL, "decide what the compiler inlines (default: 1)",
	  CONTEXTS(OPTION_FLAG, preinliner) },
	{ "use-context-cost-for-preinliner", NULL, NULL, "by the size of machine code (default: 1)",
	  CONTEXTS(OPTION_FLAG, context_cost) },
	{ "sample-profile-hot-inline-threshold", NULL, "N", "the size of a hot callee (default: 1500)",
	  CONTEXTS(OPTION_LIMIT, inlining.hot_size) },
	{ "sample-profile-cold-inline-threshold", NULL, "N", "of a cold one (default: 0)",
	  CONTEXTS(OPTION_LIMIT, inlining.cold_size) },
	{ "sample-profile-inline-growth-limit", NULL, "N", "how many times a caller may grow (default: 12)",
	  CONTEXTS(OPTION_LIMIT, inlining.growth) },
	{ "sample-profile-inline-limit-min", NULL, "N", "the size that any may reach (default: 100)",
	  CONTEXTS(OPTION_LIMIT, inlining.least_budget) },
	{ "sample-profile-inline-limit-max", NULL, "N", "the size that none may pass (default: 50000)",
	  CONTEXTS(OPTION_LIMIT, inlining.most_budget) },
	{ "csspgo-preinliner-multiplier-for-previous-inlining", NULL, "N", "favours what was inlined (default: 100)",
	  CONTEXTS(OPTION_LIMIT, inlining.inlined_before) },
	{ "csspgo-replay-preinline", NULL, NULL, "inline just what was inlined",
	  CONTEXTS(OPTION_FLAG, inlining.replay) },
	{ "gen-cs-nested-profile", NULL, NULL, "write contexts as inlined calls (default: 1)",
	  CONTEXTS(OPTION_FLAG, nested) },
	{ "csprof-merge-cold-context", NULL, NULL, "merge cold ones (default: without the pre-inliner)",
	  CONTEXTS(OPTION_FLAG, merge_cold) },
	{ "csprof-max-cold-context-depth", NULL, "N", "frames that those keep (default: 1)",
	  CONTEXTS(OPTION_LIMIT, cold_depth) },
	{ "csprof-max-context-depth", NULL, "N", "callers that any context keeps (default: -1, all)",
	  CONTEXTS(OPTION_LIMIT, limits.depth) },
	{ "csprof-max-unsymbolized-context-depth", NULL, "N", "probes: the same, but for inlined ones",
	  CONTEXTS(OPTION_LIMIT, unsymbolized_depth) },
	{ "compress-recursion", NULL, "N", "collapse repeats of up to N frames (default: -1)",
	  CONTEXTS(OPTION_LIMIT, limits.repeat) },
	{ "infer-missing-frames", NULL, NULL, "probes: restore tail calls (default: 1)",
	  CONTEXTS(OPTION_FLAG, infer_missing_frames) },
	{ "max-search-depth", NULL, "N", "in chains of up to N (default: -1)",
	  CONTEXTS(OPTION_LIMIT, search_depth) },
	{ "load-function-from-symbol", NULL, NULL, "probes: use functions with no DWARF (default: 1)",
	  PROFILE(OPTION_FLAG, symbolizer.load_function_from_symbol, OPTIONS_COMPILER) },

	HEADING("Profiles for people"),
	{ "weight", NULL, "period|samples|FIELD", "what a sample weighs (default: period)",
	  PROFILE(OPTION_STRING, weight, OPTIONS_VIEW) },
	{ "filter", NULL, "EXPR", "only the tracepoint samples whose fields match",
	  PROFILE(OPTION_STRING, filter, OPTIONS_VIEW) },
	{ "inline", NULL, NULL, "show inlined calls as frames (default: 1)",
	  PROFILE(OPTION_FLAG, inline_frames, OPTIONS_VIEW) },
	{ "full-names", NULL, NULL, "do not shorten template arguments",
	  PROFILE(OPTION_FLAG, view.full_names, OPTIONS_NAMES) },
	{ "focus", NULL, "REGEX", "only the stacks with such a function, file or object",
	  PROFILE(OPTION_STRING, focus, OPTIONS_VIEW) },
	{ "ignore", NULL, "REGEX", "only the stacks with none", PROFILE(OPTION_STRING, ignore, OPTIONS_VIEW) },
	{ "children", NULL, NULL, "report: add the cost of all that a row calls",
	  PROFILE(OPTION_FLAG, view.report.children, OPTIONS_ROWS) },
	{ "group-by", NULL, "function|line|instruction|object|file|command|thread", "what a row is",
	  PROFILE(OPTION_CHOICE, view.report.grouping, OPTIONS_ROWS) },
	{ "tree", NULL, "callers|callees|none", "report: what is under a row (default: callers)",
	  PROFILE(OPTION_CHOICE, view.report.tree, OPTIONS_TREES) },
	{ "percent-limit", NULL, "N", "hide rows and callers, or skip objects, below N%",
	  PROFILE(OPTION_REAL, view.report.percent_limit, OPTIONS_ROWS | OPTIONS_OUTPUT_DIR) },
	{ "top", NULL, "N", "how many stacks, branches or functions (default: 20)",
	  PROFILE(OPTION_COUNT, view.top, OPTIONS_TOP) },
	{ "disassemble", NULL, NULL, "annotate: the instructions too, by objdump",
	  PROFILE(OPTION_FLAG, view.disassemble, OPTIONS_ANNOTATE) },
	{ "objdump", NULL, "FILE", "another objdump, as for another architecture",
	  PROFILE(OPTION_STRING, view.objdump, OPTIONS_ANNOTATE) },
	{ "source", NULL, NULL, "annotate and html: show source text (default: 1)",
	  PROFILE(OPTION_FLAG, view.source.wanted, OPTIONS_SOURCE) },
	{ "source-dir", NULL, "DIR", "where that is, if it has moved",
	  PROFILE(OPTION_STRING, view.source.directory, OPTIONS_SOURCE) },
	{ "absolute", NULL, NULL, "diff: compare costs, and not shares",
	  PROFILE(OPTION_FLAG, view.absolute, OPTIONS_DIFF) },

	HEADING("Other"),
	{ "quiet", "q", NULL, "no progress and no closing account", RUN(OPTION_FLAG, quiet) },
	{ "verbose", "v", NULL, "also say how the samples were taken and corrected", RUN(OPTION_FLAG, verbose) },
	{ "strict", NULL, NULL, "fail on a thin or stale profile, or many lost samples",
	  RUN(OPTION_FLAG, strict) },
	{ "version", NULL, NULL, "print the version", RUN(OPTION_FLAG, version) },
	{ "help", "h", NULL, "print the common tasks", RUN(OPTION_FLAG, help) },
	{ "help-all", NULL, NULL, "print this", RUN(OPTION_FLAG, help_all) },
	{ "pd", "input", NULL, NULL, RUN(OPTION_LIST, inputs) },
	{ "driver-cache", NULL, NULL, NULL, RUN(OPTION_STRING, driver.cache) },
	{ "driver-pager", NULL, NULL, NULL, RUN(OPTION_STRING, driver.pager) },
	{ "driven", NULL, NULL, NULL, RUN(OPTION_FLAG, driven) },
	{ "driver-status-pipe", NULL, NULL, NULL, RUN(OPTION_STRING, driver.status_pipe) },
	{ "restarted", NULL, NULL, NULL, RUN(OPTION_FLAG, restarted) },
	{ "driver-file", NULL, NULL, NULL, RUN(OPTION_STRING, driver.file) },
	{ "driver-stream-start", NULL, NULL, NULL, RUN(OPTION_STRING, driver.stream_start) },
};
/* clang-format on */

const size_t option_table_size = ARRAY_SIZE(option_table);

const char *option_absence(const char *name)
{
	static const struct {
		const char *names, *reason;
	} absent[] = {
		{ " perfscript ps ", "we read the recording itself; give it with -i" },
		{ " color help-hidden help-list help-list-hidden ",
		  "--help-all lists the options, in plain text" },
		{ " disassemble-functions show-canonical-fname show-detailed-warning show-disassembly-only"
		  " show-mmap-events show-pseudo-probe show-source-locations ",
		  "llvm-objdump and perf script show those details" },
		{ " data-access-perftrace extbinary-write-vtable-type-prof llvm-sample-profile"
		  " mark-all-context-preinlined profile-isfs profile-summary-contextless"
		  " profile-symbol-list-cutoff sort-profiled-scc-member ",
		  "use llvm-profgen or llvm-profdata for that" },
		{ " generate-merged-base-profiles ",
		  "write --gen-cs-nested-profile=0, and give that option to llvm-profdata merge --convert-sample-profile-layout=nest" },
	};
	size_t length = strlen(name);

	array_for_each(group, absent)
		for (const char *at = group->names; (at = strchr(at, ' ')); at++)
			if (!strncmp(at + 1, name, length) && at[1 + length] == ' ')
				return group->reason;
	return NULL;
}

const char *option_of_llvm(const char *name)
{
	if (fnmatch("*@(prof|pgo|pgso|probe|sample|discriminator)*", name, FNM_EXTMATCH))
		return NULL;
	return "llvm-profgen takes all of LLVM's options, and ignores those for the compiler; "
	       "leave it out, or give it to clang with -mllvm. --help-all lists ours";
}
