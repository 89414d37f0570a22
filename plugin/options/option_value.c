// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <math.h>

#include <profgen/base/path.h>
#include <profgen/formats/format.h>

#include "option_value.h"

#define BLANKS " \t\r\n"

static struct error *parse_flag(const struct option_spec *spec, const char *value, bool *flag)
{
	*flag = !value || !strcmp(value, "1") || !strcmp(value, "true");
	if (*flag || !strcmp(value, "0") || !strcmp(value, "false"))
		return NULL;
	return error_usage("--%s takes 0, 1, true or false, not '%s'", spec->name, value);
}

static struct error *parse_whole(const struct option_spec *spec, const char *value, u64 *number)
{
	bool is_limit = spec->type == OPTION_LIMIT;
	char *end;

	errno = 0;
	*number = strtoull(value, &end, 10);
	if (is_limit && !strcmp(value, "-1"))
		return NULL;
	if (isdigit((unsigned char)*value) && !*end && !errno && (*number || is_limit))
		return NULL;
	return error_usage("--%s takes a whole number%s, not '%s'", spec->name,
			   is_limit ? ", or -1 for no limit" : " above 0", value);
}

static struct error *parse_real(const struct option_spec *spec, const char *value, double *real)
{
	char *end;

	*real = strtod(value, &end);
	if (!*end && isfinite(*real) && *real >= 0)
		return NULL;
	return error_usage("--%s takes a number of 0 or more, not '%s'", spec->name, value);
}

static struct error *parse_skid(const char *value, int *distance)
{
	char *end;
	long number = strtol(value, &end, 10);

	if (!strcmp(value, "auto"))
		*distance = SKID_AUTO;
	else if (!strcmp(value, "none"))
		*distance = 0;
	else if (isdigit((unsigned char)*value) && !*end && number <= MAX_SKID)
		*distance = (int)number;
	else
		return error_usage(
			"--skid takes auto, none, or a number of instructions up to %d, not '%s'",
			MAX_SKID, value);
	return NULL;
}

static struct error *parse_choice(const struct option_spec *spec, const char *value,
				  unsigned int *choice)
{
	*choice = 1;
	for (const char *word = spec->value, *end;; word = end + 1, ++*choice) {
		end = strchrnul(word, '|');
		if (strlen(value) == (size_t)(end - word) && has_prefix(word, value))
			return NULL;
		if (!*end)
			return error_usage("--%s takes %s, not '%s'", spec->name, spec->value,
					   value);
	}
}

static void push_string(struct string_pool *strings, string_vector *list, const char *text,
			size_t length)
{
	vector_push(list, string_pool_add_bytes(strings, text, length));
}

/* The commas in cpu/event=0xc4,umask=0x20/ belong to the name. */
static struct error *push_events(struct string_pool *strings, string_vector *list,
				 const char *value)
{
	bool in_terms = false;

	for (const char *start = value, *at = value;; at++) {
		in_terms ^= *at == '/';
		if (*at && (*at != ',' || in_terms))
			continue;
		if (at == start)
			return error_usage("--perf-events has an empty name in '%s'", value);
		push_string(strings, list, start, at - start);
		if (!*at)
			return NULL;
		start = at + 1;
	}
}

static void push_for_perf(struct string_pool *strings, string_vector *list,
			  const struct option_spec *spec, const char *value)
{
	char *argument __free = path_format("--%s%s%s", spec->name, value ? "=" : "", value ?: "");

	push_string(strings, list, argument, strlen(argument));
}

static void add_item(struct buffer *list, const char *item, size_t length)
{
	if (length)
		buffer_printf(list, "%s%.*s", list->bytes.count ? "," : "", (int)length, item);
}

/* pgrep and pidof put white space between them. perf would refuse that, and exit with 0. */
static bool list_ids(const char *value, struct buffer *list)
{
	for (char *end; *(value += strspn(value, "," BLANKS)); value = end) {
		long id = strtol(value, &end, 10);

		if (id < -1 || id > INT32_MAX || !strchr("," BLANKS, *end))
			return false;
		add_item(list, value, end - value);
	}
	return list->bytes.count;
}

/* A name can start with a blank, and a kernel thread's be long, so each goes as typed too. */
static void list_names(const char *value, struct buffer *list)
{
	for (size_t length; *(value += strspn(value, ",\n")); value += length) {
		length = strcspn(value, ",\n");

		const char *name = value + min(strspn(value, BLANKS), length);
		size_t bare = value + length - name;

		while (bare && strchr(BLANKS, name[bare - 1]))
			bare--;
		add_item(list, value, length);
		if (bare < length)
			add_item(list, name, bare);
		if (bare > COMM_LENGTH && !has_prefix(name, "file://"))
			add_item(list, name, COMM_LENGTH);
	}
}

static struct error *push_list_for_perf(struct string_pool *strings, string_vector *arguments,
					const struct option_spec *spec, const char *value)
{
	struct buffer list __buffer = {};

	if (spec->type == OPTION_PERF_NAMES)
		list_names(value, &list);
	else if (!list_ids(value, &list))
		return error_usage("--%s takes numbers, not '%s'; to choose by name, use --comms",
				   spec->name, value);

	const char *text = list.bytes.count ? buffer_text(&list) : value;

	push_for_perf(strings, arguments, spec, text);
	return NULL;
}

struct error *option_value_store(const struct option_spec *spec, const char *value, void *field,
				 struct string_pool *strings)
{
	struct error *err;
	bool flag;

	switch (spec->type) {
	case OPTION_FLAG:
		return parse_flag(spec, value, field);
	case OPTION_STRING:
		*(const char **)field = string_pool_add(strings, value);
		return NULL;
	case OPTION_COUNT:
	case OPTION_LIMIT:
		return parse_whole(spec, value, field);
	case OPTION_REAL:
		return parse_real(spec, value, field);
	case OPTION_FORMAT:
		return format_named(value, field);
	case OPTION_SKID:
		return parse_skid(value, field);
	case OPTION_CHOICE:
		return parse_choice(spec, value, field);
	case OPTION_LIST:
		push_string(strings, field, value, strlen(value));
		return NULL;
	case OPTION_EVENT_LIST:
		return push_events(strings, field, value);
	case OPTION_PERF_FLAG:
		err = parse_flag(spec, value, &flag);
		if (!err && flag)
			push_for_perf(strings, field, spec, NULL);
		return err;
	case OPTION_PERF_IDS:
	case OPTION_PERF_NAMES:
		return push_list_for_perf(strings, field, spec, value);
	case OPTION_PERF_VALUE:
	case OPTION_PERF_OPTIONAL_VALUE:
		push_for_perf(strings, field, spec, value);
		return NULL;
	default:
		return value ? error_usage("--%s takes no value", spec->name) : NULL;
	}
}
