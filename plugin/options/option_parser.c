// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/base/spelling.h>
#include <profgen/base/task.h>
#include <profgen/formats/format.h>
#include <profgen/options/option_parser.h>

#include "option_value.h"
#include "request_rules.h"

/* Each profile keeps its model until all are written. */
#define MAX_REQUESTS 1000

const char *const command_names[] = {
	[COMMAND_RECORD] = "record", [COMMAND_MERGE] = "merge", [COMMAND_CHECK] = "check",
	[COMMAND_DIFF] = "diff",     [COMMAND_FLAGS] = "flags",
};

struct option_parser {
	struct options *options;
	char *const *next, *const *end;
	enum command command;
	bool *given; /* for each option: in this request, or this run if it is the run's */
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

static bool was_given(const struct option_parser *parser, const char *name)
{
	return parser->given[find_option(name) - option_table];
}

static struct error *check_output_dir(const struct option_parser *parser,
				      const struct request *request)
{
	static const char *const of_one_object[] = { "output", "binary", "debug-binary",
						     "unsymbolized-profile" };

	array_for_each(name, of_one_object)
		if (request->output_dir && was_given(parser, *name))
			return error_usage(
				"--output-dir is for all hot objects, and --%s for one; put --next between them",
				*name);
	return NULL;
}

/* An option that the format ignores is an error, or a warning if its model has a use for it. */
static struct error *check_heeded(const struct option_parser *parser, const struct request *request,
				  const struct option_spec *spec)
{
	const struct format *format = request->format;
	const struct format *other = format_heeding(format->model, spec->groups);
	unsigned int heeded = format->options | format->model->options |
			      (request->output_dir ? OPTIONS_OUTPUT_DIR : 0) |
			      (request->compares ? OPTIONS_DIFF : 0);

	if (!spec->groups || spec->groups & heeded || parser->command == COMMAND_CHECK)
		return NULL;
	if (spec->groups == OPTIONS_DIFF)
		return error_usage("--%s is for perf profgen diff", spec->name);
	/* Any view can show threads where it shows commands. */
	if (!strcmp(spec->name, "group-by") && heeded & OPTIONS_VIEW &&
	    request->view.report.grouping == GROUP_BY_THREAD)
		return NULL;
	if (!other)
		return error_usage(
			"--%s has no meaning for the %s format%s", spec->name, format->name,
			spec->groups & OPTIONS_OUTPUT_DIR ? ", unless with --output-dir" :
							    "; choose another with --format");
	if (parser->options->driven)
		return NULL;
	if (request->compares && !(other->diff && other->diff->options & spec->groups))
		message_warning("diff ignores --%s", spec->name);
	else
		message_warning("the %s format ignores --%s, which is for --format=%s",
				format->name, spec->name, other->name);
	return NULL;
}

static struct error *finish_request(struct option_parser *parser)
{
	struct request *request = vector_last(&parser->options->requests);
	struct error *err;

	if (!request->binaries.count && request > parser->options->requests.items)
		vector_for_each(binary, &request[-1].binaries)
			vector_push(&request->binaries, *binary);
	request->binary = request->binaries.count ? request->binaries.items[0] : NULL;
	request->compares = parser->command == COMMAND_DIFF;
	if ((err = request_finish(request)) || (err = check_output_dir(parser, request)))
		return err;
	/* The driver has read the same words. */
	if (!parser->options->driven && request->format_guessed &&
	    format_belied_by(request->output))
		message_warning(
			"%s will be a binary profile for LLVM, as its name chooses no other format; "
			"choose with --format, such as --format=report, --format=text or --format=extbinary",
			request->output);
	request->from_counts = parser->command == COMMAND_MERGE || request->compares;
	if (!was_given(parser, "csprof-merge-cold-context"))
		request->symbolizer.contexts.merge_cold = !request->symbolizer.contexts.preinliner;
	if (was_given(parser, "estimate-edges") && request->estimate_edges &&
	    request->symbolizer.leading_ip_only)
		return error_usage(
			"--leading-ip-only keeps the samples as they are, so --estimate-edges cannot apply; give one of them");
	if (was_given(parser, "binary") && !was_given(parser, "debug-binary"))
		request->debug_binary = NULL;
	if (was_given(parser, "binary") && !was_given(parser, "dwp"))
		request->dwp = NULL;
	for (size_t i = 0; i < option_table_size; i++) {
		if (parser->given[i] && (err = check_heeded(parser, request, &option_table[i])))
			return err;
		parser->given[i] &= !option_table[i].per_request;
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
		request.debug_binary = vector_last(&options->requests)->debug_binary;
		request.dwp = vector_last(&options->requests)->dwp;
		request.kernel = vector_last(&options->requests)->kernel;
	}
	vector_push(&options->requests, request);
	return NULL;
}

static struct error *apply(struct option_parser *parser, const struct option_spec *spec,
			   const char *value)
{
	struct options *options = parser->options;
	char *owner = spec->per_request ? (char *)vector_last(&options->requests) : (char *)options;
	struct error *err =
		option_value_store(spec, value, owner + spec->offset, &options->strings);

	if (err || spec->type != OPTION_NEXT)
		return err;
	return finish_request(parser) ?: start_request(options);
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

bool option_is_for_record(const char *word)
{
	const char *start = word + 1 + (word[1] == '-');
	char name[16];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(start, "="), start);

	const struct option_spec *spec = find_option(name);

	return (spec && spec->command == COMMAND_RECORD) || !strcmp(name, "pid") ||
	       !strcmp(word, "-p") || !strcmp(word, "-g");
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
	if ((reason = option_of_llvm(name)))
		return error_usage("--%s is not an option of ours: %s", name, reason);
	return error_usage("unknown option '%s'; --help-all lists the options", argument);
}

static struct error *stray_word(const char *argument)
{
	struct guess guess = {};

	for (enum command command = COMMAND_RECORD; command < COMMAND_COUNT; command++)
		guess_consider(&guess, argument, command_names[command]);
	if (guess.word)
		return error_usage(
			"unexpected argument '%s'; did you mean perf profgen %s, with the options after it?",
			argument, guess.word);
	return error_usage(
		"unexpected argument '%s'; give a recording with -i, a program with --binary and an output with -o, or see -h",
		argument);
}

static void take_file(struct options *options, const char *name)
{
	vector_push(&options->files, string_pool_add(&options->strings, name));
}

/* All that follows "--" is a file. */
static void take_files(struct option_parser *parser, const char *argument)
{
	if (strcmp(argument, "--") != 0)
		take_file(parser->options, argument);
	else
		while (parser->next != parser->end)
			take_file(parser->options, *parser->next++);
}

/* Most commands make profiles, and so take all the common options. */
static bool has_meaning(enum command command, const struct option_spec *spec)
{
	static const char *const for_check[] = { "binary",    "debug-binary", "dwp",
						 "debug-dir", "num-threads",  "top",
						 "strict",    "quiet" };

	if ((command != COMMAND_CHECK && command != COMMAND_FLAGS) || spec->command == command ||
	    has_prefix(spec->name, "help") || !strcmp(spec->name, "version"))
		return true;
	array_for_each(name, for_check)
		if (!strcmp(spec->name, *name))
			return command == COMMAND_CHECK;
	return false;
}

static struct error *parse_option(struct option_parser *parser)
{
	const char *argument = *parser->next++;

	if (parser->command >= COMMAND_MERGE &&
	    (argument[0] != '-' || !argument[1] || !strcmp(argument, "--"))) {
		take_files(parser, argument);
		return NULL;
	}
	if (argument[0] != '-' || !argument[1])
		return stray_word(argument);

	const char *start = argument + 1 + (argument[1] == '-'), *end = strchrnul(start, '=');
	const char *value = *end ? end + 1 : NULL;
	char *name __free = memory_strndup(start, end - start);
	const struct option_spec *spec = find_option(name);

	if (!spec)
		return unknown_option(argument, name);
	if (!has_meaning(parser->command, spec))
		return error_usage("--%s has no meaning for perf profgen %s", spec->name,
				   command_names[parser->command]);
	if (spec->command && spec->command != parser->command)
		return error_usage("--%s is for perf profgen %s", spec->name,
				   command_names[spec->command]);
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

/* With a wrong --kallsyms or --symfs, perf would go on in silence and find no names. */
static struct error *check_places(struct options *options)
{
	static const char *const debug_places[] = { "usr/lib/debug", ".debug" };
	const char *kallsyms = options_for_perf(options, "--kallsyms=");
	char *root __free = options->symfs ? path_format("%s/.", options->symfs) : NULL;

	if (kallsyms && access(strchr(kallsyms, '=') + 1, R_OK))
		return error_failure("cannot read %s: %m; check --kallsyms",
				     strchr(kallsyms, '=') + 1);
	if (!root)
		return NULL;
	if (access(root, X_OK))
		return error_failure("cannot search %s: %m; check --symfs", options->symfs);
	array_for_each(place, debug_places) {
		char *path __free = path_format("%s/%s", options->symfs, *place);
		const char *kept = string_pool_add(&options->strings, path);

		if (!access(kept, X_OK))
			vector_push(&options->debug_dirs, kept);
	}
	return NULL;
}

struct error *options_parse_for(enum command command, struct options *options, int argc,
				char *const *argv)
{
	bool *given __free = memory_calloc(option_table_size, sizeof(*given));
	struct option_parser parser = { options, argv, argc ? argv + argc : argv, command, given };

	*options = (struct options){ .record.seconds = -1 };

	struct error *err = start_request(options);

	while (!err && parser.next != parser.end && !options_ask_for_help(options))
		err = parse_option(&parser);
	if (err || options_ask_for_help(options) || (err = finish_request(&parser)))
		return err;
	options->input = options->inputs.count ? options->inputs.items[0] : NULL;
	if ((err = check_places(options)))
		return err;
	if (command == COMMAND_CHECK && options->requests.items[0].binaries.count > 1)
		return error_usage("--binary is given twice; check one build at a time");
	if (options->threads > MAX_THREADS)
		return error_usage("--num-threads takes at most %d", MAX_THREADS);
	if (command != COMMAND_MERGE &&
	    (options->merge.weighted.count || options->merge.lists.count))
		return error_usage("--weighted-input and --input-files are for perf profgen merge");
	if (!options_need_recording(options) && (options->input || options->perf_arguments.count))
		return error_usage(
			"--unsymbolized-profile takes the place of a recording; leave out %s",
			options->input ? "--perfdata" : options->perf_arguments.items[0]);
	return NULL;
}

struct error *options_parse(struct options *options, int argc, char *const *argv)
{
	return options_parse_for(COMMAND_PROFILES, options, argc, argv);
}
