// SPDX-License-Identifier: GPL-2.0-only
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <profgen/view/stack_filter.h>

/* Names need not be UTF-8. A line break in one is a character like any other. */
#define SYNTAX (PCRE2_MATCH_INVALID_UTF | PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_DOTALL)
/* For one name. PCRE2's own limit on memory is 20 GB. */
#define MAX_STEPS 10000000
#define MAX_KILOBYTES (64 << 10)

enum {
	PATTERN_FOCUS,
	PATTERN_IGNORE,
	PATTERNS
};

#define JUDGED (1U << PATTERNS)

static const char *const option_names[] = { "focus", "ignore" };

struct judged_text {
	const char *key;
	u8 marks;
};

struct judge {
	pcre2_code *patterns[PATTERNS]; /* NULL if not given */
	const struct call_graph *graph;
	TABLE(struct judged_text) texts;
	pcre2_match_context *limits;
	pcre2_match_data *match;
	struct error *error; /* the first */
};

static struct error *compile(struct judge *judge, int which, const char *pattern)
{
	PCRE2_UCHAR reason[128];
	PCRE2_SIZE offset;
	int failure;

	if (!pattern ||
	    (judge->patterns[which] = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
						    SYNTAX, &failure, &offset, NULL)))
		return NULL;
	if (failure == PCRE2_ERROR_HEAP_FAILED)
		memory_fail();
	pcre2_get_error_message(failure, reason, sizeof(reason));
	return error_usage(
		"--%s is no regular expression: %s, at byte %zu; put \\ before each of ()[]{}*+?| that is part of a name",
		option_names[which], (const char *)reason, offset);
}

static struct error *judge_init(struct judge *judge, const char *focus, const char *ignore)
{
	judge->limits = memory_require(pcre2_match_context_create(NULL));
	judge->match = memory_require(pcre2_match_data_create(1, NULL));
	pcre2_set_match_limit(judge->limits, MAX_STEPS);
	pcre2_set_heap_limit(judge->limits, MAX_KILOBYTES);
	return compile(judge, PATTERN_FOCUS, focus) ?: compile(judge, PATTERN_IGNORE, ignore);
}

static void judge_deinit(struct judge *judge)
{
	array_for_each(pattern, judge->patterns)
		pcre2_code_free(*pattern);
	table_deinit(&judge->texts);
	pcre2_match_context_free(judge->limits);
	pcre2_match_data_free(judge->match);
}

struct error *stack_filter_check(const char *focus, const char *ignore)
{
	struct judge judge __cleanup(judge_deinit) = {};

	return judge_init(&judge, focus, ignore);
}

static bool matches(struct judge *judge, int which, const char *text)
{
	if (!judge->patterns[which] || judge->error)
		return false;

	int result = pcre2_match(judge->patterns[which], (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0,
				 0, judge->match, judge->limits);
	PCRE2_UCHAR reason[128];

	if (result >= PCRE2_ERROR_NOMATCH)
		return result >= 0;
	if (result == PCRE2_ERROR_NOMEMORY)
		memory_fail();
	pcre2_get_error_message(result, reason, sizeof(reason));
	judge->error = error_failure(
		"--%s is too costly to try on %.200s: %s; write it without repeats of repeats",
		option_names[which], text, (const char *)reason);
	return false;
}

/* A bit for each pattern that the pooled @text matches. */
static u8 text_marks(struct judge *judge, const char *text)
{
	if (!*text)
		return 0;

	struct judged_text *row = table_get(&judge->texts, &text);

	for (int i = 0; i < PATTERNS && !(row->marks & JUDGED); i++)
		row->marks |= matches(judge, i, text) << i;
	row->marks |= JUDGED;
	return row->marks;
}

static u8 address_marks(struct judge *judge, u32 innermost)
{
	const struct call_graph *graph = judge->graph;
	u8 marks = text_marks(judge,
			      object_path(routine_object(graph, site_routine(graph, innermost))));

	for (u32 site = innermost, last = site_outermost(graph, site); site <= last; site++)
		marks |= text_marks(judge, site_routine(graph, site)->name) |
			 text_marks(judge, graph->sites.items[site].file);
	return marks;
}

struct error *stack_filter_apply(const char *focus, const char *ignore, struct call_graph *graph,
				 struct account *account)
{
	struct judge judge __cleanup(judge_deinit) = { .graph = graph };
	struct error *err = judge_init(&judge, focus, ignore);

	if (err || (!focus && !ignore))
		return err;

	u8 *above __free = memory_calloc(graph->nodes.count, sizeof(*above));
	u64 dropped[PATTERNS] = {};
	size_t kept = 0;

	for (size_t i = 1; i < graph->nodes.count; i++) {
		const struct node *node = &graph->nodes.items[i];

		if (node->site != NO_SITE)
			above[i] = above[node->caller] | address_marks(&judge, node->site);
	}
	table_for_each(stack, &graph->stacks) {
		u8 marks = above[stack->key.caller] | address_marks(&judge, stack->key.site);

		if (focus && !(marks & 1 << PATTERN_FOCUS))
			accumulate(&dropped[PATTERN_FOCUS], stack->samples);
		else if (marks & 1 << PATTERN_IGNORE)
			accumulate(&dropped[PATTERN_IGNORE], stack->samples);
		else
			graph->stacks.items[kept++] = *stack;
	}
	graph->stacks.count = kept;
	table_reindex(&graph->stacks);
	call_graph_sum_columns(graph);
	account_drop(account, dropped[PATTERN_FOCUS], "did not match --focus");
	account_drop(account, dropped[PATTERN_IGNORE], "matched --ignore");
	return judge.error;
}
