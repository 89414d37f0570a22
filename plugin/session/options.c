// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <math.h>

#include <profgen/option_table.h>
#include <profgen/path.h>
#include <profgen/source_policy.h>
#include <profgen/spelling.h>
#include <profgen/trace_filter.h>

/* Each profile keeps its model until all are written. */
#define MAX_REQUESTS 1000

struct parser {
	struct options *options;
	char *const *next, *const *end;
	bool merging;
	bool *given; /* for each option: in this request, or this run if it is the run's */
};

static const struct request request_defaults = {
	.skid.distance = SKID_AUTO,
	.symbolizer = { .load_function_from_symbol = true,
			.contexts = { .limits = { NO_LIMIT, NO_LIMIT },
				      .unsymbolized_depth = NO_LIMIT,
				      .infer_missing_frames = true,
				      .search_depth = NO_LIMIT,
				      .preinliner = true,
				      .context_cost = true,
				      .cold_depth = 1,
				      .nested = true } },
	.use_offset = true,
	.inline_frames = true,
	.view = { .report = { .grouping = GROUP_BY_FUNCTION, .percent_limit = -1 }, .top = 20 },
	.profile_density_threshold = 50,
	.profile_density_cutoff_hot = 990000,
};

static const struct option_spec *find_option(const char *name)
{
	for (const struct option_spec *spec = option_table; spec < option_table + option_table_size;
	     spec++)
		if ((spec->name && !strcmp(spec->name, name)) ||
		    (spec->alias && !strcmp(spec->alias, name)))
			return spec;
	return NULL;
}

static bool was_given(const struct parser *parser, const char *name)
{
	return parser->given[find_option(name) - option_table];
}

static struct error *parse_flag(const struct option_spec *spec, const char *value, bool *flag)
{
	*flag = !value || !strcmp(value, "1") || !strcmp(value, "true");
	if (*flag || !strcmp(value, "0") || !strcmp(value, "false"))
		return NULL;
	return error_usage("--%s takes 0, 1, true or false, not '%s'", spec->name, value);
}

static struct error *parse_count(const struct option_spec *spec, const char *value, u64 *count)
{
	char *end;

	errno = 0;
	*count = strtoull(value, &end, 10);
	if (isdigit((unsigned char)*value) && !*end && !errno && *count)
		return NULL;
	return error_usage("--%s takes a whole number above 0, not '%s'", spec->name, value);
}

static struct error *parse_limit(const struct option_spec *spec, const char *value, u64 *limit)
{
	char *end;

	errno = 0;
	*limit = strtoull(value, &end, 10);
	if (!strcmp(value, "-1") || (isdigit((unsigned char)*value) && !*end && !errno))
		return NULL;
	return error_usage("--%s takes a whole number, or -1 for no limit, not '%s'", spec->name,
			   value);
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

static struct error *push_string(struct options *options, string_vector *list, const char *text,
				 size_t length)
{
	text = text ? string_pool_add_bytes(&options->strings, text, length) : NULL;
	return text && vector_push(list, text) ? NULL : &error_no_memory;
}

/* The commas in cpu/event=0xc4,umask=0x20/ belong to the name. */
static struct error *push_events(struct options *options, string_vector *list, const char *value)
{
	bool in_terms = false;
	struct error *err;

	for (const char *start = value, *at = value;; at++) {
		in_terms ^= *at == '/';
		if (*at && (*at != ',' || in_terms))
			continue;
		if (at == start)
			return error_usage("--perf-events has an empty name in '%s'", value);
		if ((err = push_string(options, list, start, at - start)) || !*at)
			return err;
		start = at + 1;
	}
}

static struct error *push_for_perf(struct options *options, const struct option_spec *spec,
				   const char *value)
{
	char *argument __free = path_format("--%s%s%s", spec->name, value ? "=" : "", value ?: "");

	return push_string(options, &options->perf_arguments, argument,
			   argument ? strlen(argument) : 0);
}

static struct error *choose_format(struct request *request)
{
	if (request->skip_symbolization)
		request->format = &format_unsymbolized;

	if (request->output_dir) {
		request->format = request->format ?: &format_by_compiler;
		return NULL;
	}
	request->format_guessed = !request->format;
	request->format = request->format ?: format_for_output(request->output);
	if (!request->output && request->format->binary)
		return error_usage("the %s format is not text; add -o FILE", request->format->name);
	request->output = request->output ?: "-";
	return NULL;
}

static struct error *check_selection(struct request *request)
{
	struct trace_filter filter __cleanup(trace_filter_deinit) = {};

	if (request->weight && strcmp(request->weight, "period") &&
	    strcmp(request->weight, "samples"))
		request->field = request->weight;
	return request->filter ? trace_filter_init(&filter, request->filter, NULL) : NULL;
}

static struct error *check_folder(const struct parser *parser, const struct request *request)
{
	static const char *const of_one_object[] = { "output", "binary", "debug-binary",
						     "unsymbolized-profile" };

	if (!request->output_dir && request->format->model != MODEL_GRAPH &&
	    was_given(parser, "percent-limit"))
		return error_usage(
			"--percent-limit has no meaning for the %s format, unless with --output-dir",
			request->format->name);
	array_for_each(name, of_one_object)
		if (request->output_dir && was_given(parser, *name))
			return error_usage(
				"--output-dir is for all hot objects, and --%s for one; put --next between them",
				*name);
	return NULL;
}

static struct error *check_gcc_version(struct request *request)
{
	if (!request->gcc_version)
		return NULL;
	if (request->gcc_version < OLDEST_GCC || request->gcc_version > NEWEST_GCC)
		return error_usage("--gcc-version takes %d to %d", OLDEST_GCC, NEWEST_GCC);
	if (request->format == &format_by_compiler)
		request->format = format_for_compiler(true);
	if (request->format != format_for_compiler(true))
		return error_usage(
			"--gcc-version has no meaning for the %s format; add --format=gcc",
			request->format->name);
	return NULL;
}

static struct error *finish_request(struct parser *parser)
{
	struct request *request = vector_last(&parser->options->requests);
	struct error *err = choose_format(request)		  ?:
				    check_selection(request)	  ?:
				    check_folder(parser, request) ?:
								    check_gcc_version(request);

	if (err)
		return err;
	request->from_counts = parser->merging;
	if (!was_given(parser, "csprof-merge-cold-context"))
		request->symbolizer.contexts.merge_cold = !request->symbolizer.contexts.preinliner;
	if (was_given(parser, "binary") && !was_given(parser, "debug-binary"))
		request->debug_binary = NULL;
	if (request->profile_density_cutoff_hot > 1000000)
		return error_usage(
			"--profile-density-cutoff-hot is in parts per million, so at most 1000000");
	if (!request->symbolizer.contexts.cold_depth)
		return error_usage(
			"--csprof-max-cold-context-depth counts the function itself, so at least 1");
	if (request->unsymbolized_profile && !request->binary)
		return error_usage("--unsymbolized-profile needs --binary");
	if (request->unsymbolized_profile && (request->events.count || request->sample_period))
		return error_usage(
			"--unsymbolized-profile holds no samples, so --perf-event and --sample-period cannot apply; give them when it is made");
	for (size_t i = 0; i < option_table_size; i++) {
		const struct option_spec *spec = &option_table[i];

		if (parser->given[i] && spec->models && !(spec->models & request->format->model))
			return error_usage(
				"--%s has no meaning for the %s format; choose another with --format",
				spec->name, request->format->name);
		parser->given[i] &= !spec->per_request;
	}
	return NULL;
}

static struct error *start_request(struct options *options)
{
	struct request request = request_defaults;

	if (options->requests.count == MAX_REQUESTS)
		return error_usage("more than %d profiles; make them in several runs",
				   MAX_REQUESTS);
	if (options->requests.count) {
		request.binary = vector_last(&options->requests)->binary;
		request.debug_binary = vector_last(&options->requests)->debug_binary;
		request.kernel = vector_last(&options->requests)->kernel;
	}
	return vector_push(&options->requests, request) ? NULL : &error_no_memory;
}

static struct error *apply(struct parser *parser, const struct option_spec *spec, const char *value)
{
	struct options *options = parser->options;
	void *field =
		(spec->per_request ? (char *)vector_last(&options->requests) : (char *)options) +
		spec->offset;
	struct error *err;
	bool flag;

	switch (spec->type) {
	case OPTION_FLAG:
		return parse_flag(spec, value, field);
	case OPTION_STRING:
		*(const char **)field = string_pool_add(&options->strings, value);
		return *(const char **)field ? NULL : &error_no_memory;
	case OPTION_COUNT:
		return parse_count(spec, value, field);
	case OPTION_LIMIT:
		return parse_limit(spec, value, field);
	case OPTION_REAL:
		return parse_real(spec, value, field);
	case OPTION_FORMAT:
		return format_named(value, field);
	case OPTION_SKID:
		return parse_skid(value, field);
	case OPTION_CHOICE:
		return parse_choice(spec, value, field);
	case OPTION_LIST:
		return push_string(options, field, value, strlen(value));
	case OPTION_EVENT_LIST:
		return push_events(options, field, value);
	case OPTION_PERF_FLAG:
		err = parse_flag(spec, value, &flag);
		return err || !flag ? err : push_for_perf(options, spec, NULL);
	case OPTION_PERF_VALUE:
	case OPTION_PERF_OPTIONAL_VALUE:
		return push_for_perf(options, spec, value);
	default:
		if (value)
			return error_usage("--next takes no value");
		return finish_request(parser) ?: start_request(options);
	}
}

static bool needs_value(enum option_type type)
{
	return type != OPTION_FLAG && type != OPTION_PERF_FLAG &&
	       type != OPTION_PERF_OPTIONAL_VALUE && type != OPTION_NEXT;
}

bool option_awaits_value(const char *word)
{
	const struct option_spec *spec = find_option(word + 1 + (word[1] == '-'));

	return spec && needs_value(spec->type);
}

static struct error *unknown_option(const char *argument, const char *name)
{
	const char *reason = option_absence(name);
	struct guess guess = {};

	if (reason)
		return error_usage("--%s is an option of llvm-profgen that we lack: %s", name,
				   reason);
	for (size_t i = 0; i < option_table_size; i++)
		if (option_table[i].name && option_table[i].help)
			guess_consider(&guess, name, option_table[i].name);
	if (guess.word)
		return error_usage("unknown option '%s'; did you mean --%s?", argument, guess.word);
	return error_usage("unknown option '%s'; -h lists the options", argument);
}

static struct error *stray_word(const char *argument)
{
	struct guess guess = {};

	guess_consider(&guess, argument, "record");
	guess_consider(&guess, argument, "merge");
	if (guess.word)
		return error_usage(
			"unexpected argument '%s'; did you mean perf profgen %s, with the options after it?",
			argument, guess.word);
	return error_usage(
		"unexpected argument '%s'; give a recording with -i, a program with --binary and an output with -o, or see -h",
		argument);
}

/* All that follows "--" is a file. */
static struct error *take_files(struct parser *parser, const char *argument)
{
	struct options *options = parser->options;
	struct error *err = NULL;

	if (strcmp(argument, "--") != 0)
		return push_string(options, &options->merge.files, argument, strlen(argument));
	for (; !err && parser->next != parser->end; parser->next++)
		err = push_string(options, &options->merge.files, *parser->next,
				  strlen(*parser->next));
	return err;
}

static struct error *parse_option(struct parser *parser)
{
	const char *argument = *parser->next++;

	if (parser->merging && (argument[0] != '-' || !argument[1] || !strcmp(argument, "--")))
		return take_files(parser, argument);
	if (argument[0] != '-' || !argument[1])
		return stray_word(argument);

	const char *start = argument + 1 + (argument[1] == '-'), *end = strchrnul(start, '=');
	const char *value = *end ? end + 1 : NULL;
	char *name __free = strndup(start, end - start);

	if (!name)
		return &error_no_memory;

	const struct option_spec *spec = find_option(name);

	if (!spec)
		return unknown_option(argument, name);
	if (needs_value(spec->type)) {
		/* An option in a value's place means that the value was forgotten. */
		if (!value && parser->next < parser->end && !has_prefix(*parser->next, "--"))
			value = *parser->next++;
		if (!value || !*value)
			return error_usage("--%s needs a value", spec->name);
		if (parser->given[spec - option_table] && spec->type != OPTION_LIST &&
		    spec->type != OPTION_EVENT_LIST)
			return error_usage("--%s is given twice%s", spec->name,
					   spec->per_request ? "; put --next between two profiles" :
							       "");
	}
	parser->given[spec - option_table] = true;
	return apply(parser, spec, value);
}

static struct error *parse(struct options *options, int argc, char *const *argv, bool merging)
{
	bool *given __free = calloc(option_table_size, sizeof(*given));
	struct parser parser = { options, argv, argc ? argv + argc : argv, merging, given };

	*options = (struct options){};

	struct error *err = given ? start_request(options) : &error_no_memory;

	while (!err && parser.next != parser.end && !options->help && !options->version)
		err = parse_option(&parser);
	if (err || options->help || options->version || (err = finish_request(&parser)))
		return err;
	if (!merging && (options->merge.weighted.count || options->merge.lists.count))
		return error_usage("--weighted-input and --input-files are for perf profgen merge");
	if (!options_need_recording(options) && (options->input || options->perf_arguments.count))
		return error_usage(
			"--unsymbolized-profile takes the place of a recording; leave out %s",
			options->input ? "--perfdata" : options->perf_arguments.items[0]);
	return NULL;
}

struct error *options_parse(struct options *options, int argc, char *const *argv)
{
	return parse(options, argc, argv, false);
}

struct error *options_parse_merge(struct options *options, int argc, char *const *argv)
{
	return parse(options, argc, argv, true);
}

void options_deinit(struct options *options)
{
	vector_for_each(request, &options->requests)
		vector_deinit(&request->events);
	vector_deinit(&options->requests);
	vector_deinit(&options->perf_arguments);
	vector_deinit(&options->debug_dirs);
	vector_deinit(&options->merge.files);
	vector_deinit(&options->merge.weighted);
	vector_deinit(&options->merge.lists);
	string_pool_deinit(&options->strings);
}

bool options_need_recording(const struct options *options)
{
	vector_for_each(request, &options->requests)
		if (!request->unsymbolized_profile)
			return true;
	return false;
}

bool options_show_mappings(const struct options *options)
{
	vector_for_each(argument, &options->perf_arguments)
		if (has_prefix(*argument, "--cpu="))
			return false;
	return true;
}

bool options_need_perf_symbols(const struct options *options)
{
	vector_for_each(request, &options->requests)
		if (!(request->format->model & (MODEL_RAW | MODEL_SOURCE | MODEL_BOLT)))
			return true;
	return false;
}
