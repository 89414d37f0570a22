// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>

#include <profgen/base/path.h>
#include <profgen/models/branch_model.h>

#include "text.h"

#define COUNT_WIDTH 12
#define SHARE_WIDTH 9
#define NAME_COLUMN (2 * (COUNT_WIDTH + 1) + 3 * (SHARE_WIDTH + 1) + 7)

static void write_origins(const struct branch_view *view, struct buffer *out)
{
	text_put(out, "# %s, in %s",
		 view->miss_origin ? "The branches that miss most" :
				     "Hot and evenly split branches",
		 view->binary);
	text_printf(out, "# Executions: %s",
		    view->run_event ?: "not measured, so there are no rates");
	if (view->run_unit == RUNS_RELATIVE)
		buffer_add_string(out, ", in a unit of their own");
	if (view->run_event && view->run_event == view->miss_event)
		buffer_add_string(out,
				  ", whose stacks were taken at misses, so the rates are too high");
	buffer_add_string(out, "\n# Misses: ");
	if (view->miss_origin == MISSES_BY_EVENT)
		buffer_add_printable(out, view->miss_event);
	else if (view->miss_origin == MISSES_BY_SPE)
		buffer_add_string(out, "the flags of the same samples");
	else if (view->miss_origin == MISSES_BY_FLAGS)
		buffer_add_string(
			out, "estimated from the stacks, which flag only those of taken branches");
	else
		buffer_add_string(
			out,
			"no miss was measured. These are candidates, and may all be well predicted");
	buffer_add_string(out, "\n#\n");
}

static void add_count(struct buffer *line, bool known, double count)
{
	if (known)
		buffer_printf(line, "%*.0f ", COUNT_WIDTH, count);
	else
		buffer_printf(line, "%*s ", COUNT_WIDTH, "-");
}

static void add_share(struct buffer *line, bool known, double part, double whole)
{
	if (known && whole > 0)
		buffer_printf(line, "%*.1f%% ", SHARE_WIDTH - 1, fmin(100 * part / whole, 100));
	else
		buffer_printf(line, "%*s ", SHARE_WIDTH, "-");
}

static void add_place(const struct branch_view *view, u32 index, struct buffer *line)
{
	const struct site *site = &view->names.sites.items[index];
	char *name __free = text_of_name(site_routine(&view->names, index)->name, view->full_names);

	if (site->line)
		text_printf(line, "%s:%u ", path_name(site->file), site->line);
	buffer_add_printable(line, name);
}

static void write_row(const struct branch_view *view, size_t index, struct buffer *out)
{
	const struct branch_cost *cost = &view->costs.items[index];
	struct buffer line __buffer = {};
	u32 site = view->sites.items[index];

	add_count(&line, view->miss_origin, cost->misses);
	add_share(&line, view->miss_origin, cost->misses, view->misses);
	add_share(&line, view->has_rates, cost->misses, cost->runs);
	add_count(&line, cost->runs > 0, cost->runs);
	add_share(&line, cost->is_conditional, cost->taken, cost->runs);
	buffer_add_string(&line, cost->could_be_move ? " cmov  " : "       ");
	add_place(view, site, &line);
	buffer_printf(&line, " (0x%" PRIx64 ")", cost->key);
	text_line_end(&line, view->width, out);
	while (site_routine(&view->names, site++)->key.inlined) {
		buffer_printf(&line, "%*s  inlined at ", NAME_COLUMN, "");
		add_place(view, site, &line);
		text_line_end(&line, view->width, out);
	}
}

static void write_advice(const struct branch_view *view, struct buffer *out)
{
	static const char *const ways[COMPILERS] = {
		[COMPILER_CLANG] = "clang: x = __builtin_unpredictable(test) ? a : b",
		[COMPILER_GCC] = "GCC: x = __builtin_expect_with_probability(test, 1, 0.5) ? a : b",
		[COMPILER_RUSTC] =
			"Rust 1.88 and later: x = std::hint::select_unpredictable(test, a, b)",
	};

	if (view->movable)
		buffer_add_string(
			out,
			"#\n# cmov: a conditional move could replace the branch, and cannot miss. To ask for one:\n");
	for (int i = 0; i < COMPILERS; i++)
		if (view->movable >> i & 1)
			buffer_printf(out, "#   %s\n", ways[i]);
}

static struct error *write_branches(const void *profile, struct buffer *out)
{
	const struct branch_view *view = profile;

	write_origins(view, out);
	buffer_printf(out, "#%*s %*s %*s %*s %*s  Fix   Branch\n", COUNT_WIDTH - 1, "Misses",
		      SHARE_WIDTH, "Of all", SHARE_WIDTH, "Miss rate", COUNT_WIDTH, "Executions",
		      SHARE_WIDTH, "Taken");
	for (size_t i = 0; i < view->listed; i++)
		write_row(view, i, out);
	write_advice(view, out);
	return NULL;
}

const struct format branches_format = {
	.name = "branches",
	.model = &branch_model,
	.write = write_branches,
	.options = OPTIONS_NAMES,
	.several_events = true,
};
