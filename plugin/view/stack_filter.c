// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include <profgen/base/path.h>
#include <profgen/view/stack_filter.h>

#define ANY_CASE "(?i)"
#define MAX_PATTERN 4096
/* glibc copies what is repeated, so nested counts multiply. */
#define MAX_REPEATS 1000

#define JUDGED (1U << PATTERNS)

static const char *const option_names[] = { "focus", "ignore" };

struct judged_text {
	const char *key;
	u8 marks;
};

struct judge {
	const struct stack_filter *filter;
	const struct call_graph *graph;
	TABLE(struct judged_text) texts;
};

/* Gives POSIX's spelling of what pprof's users type, or why it is refused. */
static const char *translate(const char *pattern, struct buffer *posix)
{
	u64 repeats = 1;
	bool in_set = false;

	if (strlen(pattern) > MAX_PATTERN)
		return "it is longer than 4096 bytes";
	for (const char *at = pattern; *at; at++) {
		if (*at == '\\' && isdigit((unsigned char)at[1]))
			return "back-references are not supported";
		if (!in_set && has_prefix(at, "(?:")) {
			buffer_add_string(posix, "(");
			at += 2;
		} else if (*at == '\\' && at[1] == 'd') {
			buffer_add_string(posix, in_set ? "0-9" : "[0-9]");
			at++;
		} else if (*at == '\\' && at[1] == 'w' && in_set) {
			buffer_add_string(posix, "[:alnum:]_");
			at++;
		} else if (*at == '\\' && at[1]) {
			/* To glibc, these two would be the edges of a word. */
			bool plain = in_set || strchr("<>", at[1]);

			buffer_add(posix, at + plain, 2 - plain);
			at++;
		} else {
			in_set = *at == '[' || (in_set && *at != ']');
			if (*at == '{' && !in_set) {
				char *end;
				u64 least = strtoull(at + 1, &end, 10);
				u64 most = *end == ',' ? strtoull(end + 1, NULL, 10) : 0;

				repeats = saturating_multiply(repeats, max(least, most) ?: 1);
			}
			buffer_add(posix, at, 1);
		}
	}
	return repeats > MAX_REPEATS ? "its counts of repeats multiply to more than 1000" : NULL;
}

static struct error *compile(struct stack_filter *filter, int which, const char *pattern)
{
	if (!pattern)
		return NULL;

	bool any_case = has_prefix(pattern, ANY_CASE);
	struct buffer posix __buffer = {};
	const char *fault = translate(pattern + (any_case ? strlen(ANY_CASE) : 0), &posix);
	char text[128];
	int failure = fault ? 0 :
			      regcomp(&filter->patterns[which], buffer_text(&posix),
				      REG_EXTENDED | REG_NOSUB | (any_case ? REG_ICASE : 0));

	filter->given[which] = !fault && !failure;
	if (filter->given[which])
		return error_if_no_memory();
	if (failure == REG_ESPACE)
		return &error_no_memory;
	regerror(failure, NULL, text, sizeof(text));
	return error_usage(
		"--%s is no regular expression: %s; put \\ before each of ()[]{}*+?| that is part of a name",
		option_names[which], fault ?: text);
}

struct error *stack_filter_init(struct stack_filter *filter, const char *focus, const char *ignore)
{
	*filter = (struct stack_filter){};
	return compile(filter, PATTERN_FOCUS, focus) ?: compile(filter, PATTERN_IGNORE, ignore);
}

void stack_filter_deinit(struct stack_filter *filter)
{
	for (int i = 0; i < PATTERNS; i++)
		if (filter->given[i])
			regfree(&filter->patterns[i]);
}

/* A bit for each pattern that the pooled @text matches. */
static u8 text_marks(struct judge *judge, const char *text)
{
	struct judged_text *row = *text ? table_get(&judge->texts, &text) : NULL;

	if (!row)
		return 0;
	for (int i = 0; i < PATTERNS && !(row->marks & JUDGED); i++)
		if (judge->filter->given[i] &&
		    memory_watch(!regexec(&judge->filter->patterns[i], text, 0, NULL, 0)))
			row->marks |= 1 << i;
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

void stack_filter_apply(const struct stack_filter *filter, struct call_graph *graph,
			struct account *account)
{
	if (!filter->given[PATTERN_FOCUS] && !filter->given[PATTERN_IGNORE])
		return;

	u8 *above __free = memory_calloc(graph->nodes.count, sizeof(*above));
	struct judge judge = { .filter = filter, .graph = graph };
	u64 dropped[PATTERNS] = {};
	size_t kept = 0;

	if (!above)
		return;
	for (size_t i = 1; i < graph->nodes.count; i++) {
		const struct node *node = &graph->nodes.items[i];

		if (node->site != NO_SITE)
			above[i] = above[node->caller] | address_marks(&judge, node->site);
	}
	table_for_each(stack, &graph->stacks) {
		u8 marks = above[stack->key.caller] | address_marks(&judge, stack->key.site);

		if (filter->given[PATTERN_FOCUS] && !(marks & 1 << PATTERN_FOCUS))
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
	table_deinit(&judge.texts);
}
