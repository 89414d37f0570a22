// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/context/context_correlation.h>
#include <profgen/context/context_profile.h>
#include <profgen/context/context_sizes.h>
#include <profgen/context/probe_correlation.h>
#include <profgen/source/line_correlation.h>
#include <profgen/source/namesakes.h>
#include <profgen/source/summary.h>

#include "symbolizer.h"

struct symbolizer {
	struct correlation correlation;
	struct function_index with_symbols;
	bool *sampled; /* for each function of the index */
	struct context_tree tree, sizes;
};

static void symbolizer_deinit(struct symbolizer *symbolizer)
{
	probe_map_deinit(&symbolizer->correlation.probes);
	function_index_deinit(&symbolizer->with_symbols);
	free(symbolizer->sampled);
	context_tree_deinit(&symbolizer->tree);
	context_tree_deinit(&symbolizer->sizes);
}

static void mark_profile(struct symbolizer *symbolizer, const struct raw_profile *raw)
{
	const struct function_index *index = symbolizer->correlation.index;

	table_for_each(range, &raw->ranges)
		function_index_mark(index, range->key.from, symbolizer->sampled);
	table_for_each(branch, &raw->branches) {
		function_index_mark(index, branch->key.from, symbolizer->sampled);
		function_index_mark(index, branch->key.to, symbolizer->sampled);
	}
}

static void mark_sampled(struct symbolizer *symbolizer, const struct raw_profile *raw,
			 const raw_contexts *contexts)
{
	const struct function_index *index = symbolizer->correlation.index;

	symbolizer->sampled = memory_calloc(index->functions.count + 1, sizeof(bool));
	if (!contexts->count && symbolizer->correlation.settings->fill_zero_for_all_funcs)
		memset(symbolizer->sampled, true, index->functions.count);
	else if (!contexts->count)
		mark_profile(symbolizer, raw);
	table_for_each(context, contexts) {
		mark_profile(symbolizer, &context->raw);
		if (context != contexts->items && !context->key.frame.name)
			function_index_mark(index, context->key.frame.address, symbolizer->sampled);
	}
}

/* Probes need no DWARF, though the pre-inliner's sizes come from it. */
static struct error *open_binary(struct symbolizer *symbolizer, struct binary *binary,
				 struct string_pool *strings)
{
	struct correlation *correlation = &symbolizer->correlation;
	const struct symbolizer_settings *settings = correlation->settings;
	struct error *err;

	correlation->code = binary_code_or_bytes(binary);
	if (!settings->leading_ip_only && (err = code_check_decodable(correlation->code)))
		return err;
	if ((correlation->policy || image_has_dwarf(&binary->image)) &&
	    (err = binary_debug_info(binary, &correlation->info)))
		return err;
	if (correlation->policy) {
		correlation->index = &correlation->info->index;
		return NULL;
	}
	correlation->index = &symbolizer->with_symbols;
	function_index_extend(&symbolizer->with_symbols, correlation_dwarf(correlation),
			      &binary->image, settings->load_function_from_symbol, strings);
	return NULL;
}

static struct error *measure_sizes(struct symbolizer *symbolizer)
{
	const struct correlation *correlation = &symbolizer->correlation;
	struct error *err;

	for (size_t i = 0; correlation->info && i < correlation->index->functions.count; i++)
		if (symbolizer->sampled[i] &&
		    (err = context_sizes_add_code(
			     &symbolizer->sizes, &correlation->index->functions.items[i],
			     correlation->code, correlation->info, !correlation->policy)))
			return err;
	context_sizes_add_probes(&symbolizer->sizes, &correlation->probes, correlation->index);
	context_tree_sort(&symbolizer->sizes);
	return NULL;
}

static struct error *make_from_contexts(struct symbolizer *symbolizer, const raw_contexts *contexts,
					struct source_profile *profile)
{
	const struct correlation *correlation = &symbolizer->correlation;
	bool by_size = correlation_needs_sizes(correlation);
	struct error *err = NULL;

	if (correlation->policy)
		err = lines_correlate_contexts(correlation, contexts, &symbolizer->tree);
	else
		probes_correlate_contexts(correlation, contexts, &symbolizer->tree);
	if (err || (by_size && (err = measure_sizes(symbolizer))))
		return err;
	context_profile_make(&symbolizer->tree, by_size ? &symbolizer->sizes : NULL,
			     correlation->settings, profile);
	return NULL;
}

static bool is_cold(const struct instance *instance, u64 threshold)
{
	return instance->total < threshold;
}

static struct error *make_flat(const struct correlation *correlation, const struct raw_profile *raw,
			       struct source_profile *profile)
{
	struct summary summary;
	struct error *err;

	if (!correlation->policy)
		probes_correlate(correlation, raw, profile);
	else if ((err = lines_correlate(correlation, raw, profile)))
		return err;
	vector_for_each(function, &profile->functions) {
		instance_raise_to_calls(*function);
		if (correlation->settings->update_total_samples)
			instance_sum_totals(*function);
	}
	if (!correlation->settings->trim_cold_profile)
		return NULL;
	summary_compute(profile, &summary);
	source_profile_remove(profile, is_cold,
			      summary_cold_threshold(&summary, &correlation->settings->thresholds),
			      false);
	return NULL;
}

/* Every unit has its own function of these names, so their counts would be mixed up. */
static bool is_ambiguous(const struct instance *instance, u64 argument __unused)
{
	return has_prefix(instance->name, "__cxx_global_var_init") ||
	       has_prefix(instance->name, "__tls_init");
}

static void list_symbols(struct source_profile *profile, const struct function_index *index)
{
	string_vector *list = &profile->symbol_list;

	vector_for_each(range, &index->ranges)
		vector_push(list, function_of(index, range)->key.name);
	vector_sort(list, string_order);
	vector_filter(list, name, name == list->items || *name != name[-1]);
}

struct error *symbolize(const struct raw_profile *raw, const raw_contexts *contexts,
			struct binary *binary, const struct source_policy *policy,
			const struct symbolizer_settings *settings, struct source_profile *profile,
			struct coverage *coverage)
{
	struct symbolizer symbolizer __cleanup(symbolizer_deinit) = {
		.correlation = { policy, settings, .coverage = coverage }, .sizes.only_grows = true
	};
	struct correlation *correlation = &symbolizer.correlation;
	struct error *err;

	*coverage = (struct coverage){};
	profile->fs_discriminators = binary->image.symbols.fs_discriminators;
	profile->by_probes = !policy;
	profile->hashed_names = settings->use_md5;
	if ((err = open_binary(&symbolizer, binary, &profile->strings)))
		return err;
	if (!policy || contexts->count)
		mark_sampled(&symbolizer, raw, contexts);
	if (!policy &&
	    (err = probe_map_init(&correlation->probes, correlation->code, correlation->index,
				  symbolizer.sampled, &profile->strings)))
		return err;
	namesakes_describe(correlation, raw, &coverage->namesakes);
	if ((err = contexts->count ? make_from_contexts(&symbolizer, contexts, profile) :
				     make_flat(correlation, raw, profile)))
		return err;
	source_profile_remove(profile, is_ambiguous, 0, true);
	source_profile_sort(profile);
	if (settings->populate_profile_symbol_list)
		list_symbols(profile, correlation->index);
	return NULL;
}
