// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include <profgen/base/path.h>
#include <profgen/perfdata/trace_filter.h>

/* Each level keeps at most two results waiting, and they are the bits of one word. */
#define MAX_NESTING 30

enum operation {
	EQUAL,
	UNEQUAL,
	AT_MOST,
	AT_LEAST,
	LESS,
	GREATER,
	SHARES_BITS,
	GLOB,
	NOT,
	AND,
	OR
};

struct filter_step {
	enum operation operation;
	struct trace_field field;
	u64 number;
	const char *text;
};

struct filter_parser {
	struct trace_filter *filter;
	struct tep_event *event;
	const char *text, *at;
	int nesting;
};

static bool accept(struct filter_parser *parser, const char *token)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	if (!has_prefix(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static struct error *expected(const struct filter_parser *parser, const char *what)
{
	return error_usage(
		"malformed --filter '%s': expected %s at %s%s%s; an example is 'fd == 1 && count > 4096'",
		parser->text, what, *parser->at ? "'" : "the end", parser->at,
		*parser->at ? "'" : "");
}

static const char *take_text(struct filter_parser *parser, size_t length)
{
	parser->at += length;
	return string_pool_add_bytes(&parser->filter->strings, parser->at - length, length);
}

static struct error *parse_value(struct filter_parser *parser, const char **value, bool *quoted)
{
	*quoted = accept(parser, "\"") || accept(parser, "'");
	if (!*quoted) {
		size_t length = strcspn(parser->at, " \t\r\n()&|=<>!~\"'");

		*value = take_text(parser, length);
		return length ? NULL : expected(parser, "a value");
	}

	const char *end = strchr(parser->at, parser->at[-1]);

	if (!end)
		return expected(parser, "text with a closing quote");
	*value = take_text(parser, end - parser->at);
	parser->at++;
	return NULL;
}

static struct error *bind(struct filter_parser *parser, const char *name, bool quoted,
			  struct filter_step *step)
{
	struct error *err = trace_field_find(parser->event, name, &step->field);
	char *end;

	if (err)
		return err;
	if (step->field.is_text) {
		if (step->operation == EQUAL || step->operation == UNEQUAL ||
		    step->operation == GLOB)
			return NULL;
		return error_usage("in --filter, %s is text; compare it with ==, != or ~", name);
	}
	errno = 0;
	step->number = strtoull(step->text, &end, 0);
	if (quoted || *end || errno || step->operation == GLOB)
		return error_usage(
			"in --filter, %s is a number; compare it with a whole number, by ==, !=, <, <=, >, >= or &",
			name);
	if (step->text[0] == '-' && !step->field.is_signed && step->operation != EQUAL &&
	    step->operation != UNEQUAL)
		return error_usage("in --filter, %s is unsigned, so it is never below 0", name);
	return NULL;
}

static struct error *parse_comparison(struct filter_parser *parser)
{
	static const char *const signs[] = {
		[EQUAL] = "==", "!=", "<=", ">=", "<", ">", "&", [GLOB] = "~"
	};
	struct filter_step step = {};
	size_t length = 0;
	struct error *err;
	bool quoted;

	while (isalpha((unsigned char)parser->at[length]) || parser->at[length] == '_' ||
	       (length && isdigit((unsigned char)parser->at[length])))
		length++;
	if (!length)
		return expected(parser, "a field's name");

	const char *name = take_text(parser, length);

	while (!accept(parser, signs[step.operation]))
		if (++step.operation == ARRAY_SIZE(signs))
			return expected(parser, "==, !=, <, <=, >, >=, & or ~");
	if ((err = parse_value(parser, &step.text, &quoted)) ||
	    (parser->event && (err = bind(parser, name, quoted, &step))))
		return err;
	vector_push(&parser->filter->steps, step);
	return NULL;
}

static struct error *parse_chain(struct filter_parser *parser, enum operation joint);

static struct error *parse_term(struct filter_parser *parser)
{
	bool negated = false;
	struct error *err;

	while (accept(parser, "!"))
		negated = !negated;
	if (!accept(parser, "(")) {
		err = parse_comparison(parser);
	} else if (++parser->nesting > MAX_NESTING) {
		err = error_usage("--filter nests more than %d parentheses, which is the limit",
				  MAX_NESTING);
	} else {
		err = parse_chain(parser, OR);
		if (!err && !accept(parser, ")"))
			err = expected(parser, "')'");
		parser->nesting--;
	}
	if (negated)
		vector_push(&parser->filter->steps, (struct filter_step){ .operation = NOT });
	return err;
}

/* && binds more tightly than ||. */
static struct error *parse_chain(struct filter_parser *parser, enum operation joint)
{
	struct error *err = NULL;

	for (bool first = true; !err && (first || accept(parser, joint == OR ? "||" : "&&"));
	     first = false) {
		err = joint == OR ? parse_chain(parser, AND) : parse_term(parser);
		if (!first)
			vector_push(&parser->filter->steps,
				    (struct filter_step){ .operation = joint });
	}
	return err;
}

struct error *trace_filter_init(struct trace_filter *filter, const char *text,
				struct tep_event *event)
{
	struct filter_parser parser = {
		.filter = filter, .event = event, .text = text, .at = text
	};

	*filter = (struct trace_filter){};
	return parse_chain(&parser, OR) ?: *parser.at ? expected(&parser, "&& or ||") : NULL;
}

void trace_filter_deinit(struct trace_filter *filter)
{
	vector_deinit(&filter->steps);
	string_pool_deinit(&filter->strings);
	buffer_deinit(&filter->scratch);
}

static bool text_matches(struct trace_filter *filter, const struct filter_step *step,
			 struct cursor payload)
{
	struct cursor text;

	if (!trace_field_text(&step->field, payload, &text))
		return false;
	filter->scratch.bytes.count = 0;
	buffer_add(&filter->scratch, text.at, cursor_left(&text));
	if (step->operation == GLOB)
		return !fnmatch(step->text, buffer_text(&filter->scratch), 0);
	return !strcmp(step->text, buffer_text(&filter->scratch)) == (step->operation == EQUAL);
}

static bool number_matches(const struct filter_step *step, struct cursor payload)
{
	u64 number;

	if (!trace_field_number(&step->field, payload, &number))
		return false;

	int order = step->field.is_signed ? compare((s64)number, (s64)step->number) :
					    compare(number, step->number);
	const bool results[] = {
		[EQUAL] = !order,
		[UNEQUAL] = order,
		[AT_MOST] = order <= 0,
		[AT_LEAST] = order >= 0,
		[LESS] = order<0, [GREATER] = order> 0,
		[SHARES_BITS] = number & step->number,
	};

	return results[step->operation];
}

bool trace_filter_matches(struct trace_filter *filter, struct cursor payload)
{
	u64 results = 1;

	vector_for_each(step, &filter->steps) {
		if (step->operation == NOT)
			results ^= 1;
		else if (step->operation == AND)
			results = results >> 1 & (results | ~1ULL);
		else if (step->operation == OR)
			results = results >> 1 | (results & 1);
		else
			results = results << 1 |
				  (step->field.is_text ? text_matches(filter, step, payload) :
							 number_matches(step, payload));
	}
	return results & 1;
}
