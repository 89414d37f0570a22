// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <limits.h>

#include <profgen/base/path.h>
#include <profgen/options/option_parser.h>

#include "process.h"
#include "record_options.h"

#define MAX_FREQUENCY 100000
#define MAX_BURST_RATE 10000
#define MAX_SECONDS 1e8

void record_options_deinit(struct record_options *options)
{
	options_deinit(&options->own);
	options_deinit(&options->shared);
	vector_deinit(&options->words);
}

bool word_is_option(const char *word, const char *name)
{
	if (word[0] != '-')
		return false;
	word += 1 + (word[1] == '-');
	return has_prefix(word, name) && strchr("=", word[strlen(name)]);
}

static bool asks_for_profile(const string_vector *words)
{
	vector_for_each(word, words) {
		if (word_is_option(*word, "i") || word_is_option(*word, "perfdata"))
			word += !strchr(*word, '=');
		else if (!word_is_option(*word, "q") && !word_is_option(*word, "quiet") &&
			 !word_is_option(*word, "v") && !word_is_option(*word, "verbose"))
			return true;
	}
	return false;
}

/* Habit brings some options from the command line of perf record. */
static struct error *explain_refusal(struct error *err, const string_vector *words)
{
	static const char *const names[] = { "e", "j" };

	vector_for_each(word, words) {
		array_for_each(name, names) {
			if (!word_is_option(*word, *name))
				continue;
			error_destroy(err);
			return error_usage(
				"%s is an option of perf record; perf profgen record chooses the events by itself, and -b asks for branch stacks. "
				"To choose them, run perf record and then perf profgen",
				*word);
		}
	}
	return err;
}

static struct error *check_call_graph(const char *kind)
{
	static const char *const kinds[] = { "fp", "dwarf", "lbr", "none" };
	size_t length = strcspn(kind, ",");

	array_for_each(known, kinds)
		if (strlen(*known) == length && has_prefix(kind, *known))
			return NULL;
	return error_usage("--call-graph takes fp, dwarf, dwarf,BYTES, lbr or none, not '%s'",
			   kind);
}

static struct error *check_processes(const char *list)
{
	u64_vector pids __vector = {};
	struct process_status status;

	process_parse_list(list, &pids);
	vector_for_each(pid, &pids)
		if (*pid > INT_MAX || !process_read_status((pid_t)*pid, &status))
			return error_failure("there is no process %" PRIu64 " here; check --pid",
					     *pid);
	return NULL;
}

static struct error *check_cgroup(const char *name)
{
	char *path __free = process_cgroup_path(name);

	if (path && !access(path, F_OK))
		return NULL;
	return error_failure(
		"there is no control group %s; /proc/PID/cgroup names that of a process",
		path ?: name);
}

static struct error *check_settings(struct record_options *options)
{
	struct record_settings *settings = &options->own.record;
	const char *pids = options_for_perf(&options->own, "--pid=");
	struct error *err;

	settings->pids = pids ? strchr(pids, '=') + 1 : NULL;
	settings->all_cpus |= !!settings->cgroup;
	if (settings->all_cpus && pids)
		return error_usage("--pid records some processes, and %s others; give one of them",
				   settings->cgroup ? "--cgroup" : "--all-cpus");
	if (settings->all_cpus && settings->off_cpu)
		return error_usage(
			"--off-cpu would show every idle thread of the machine; give it a command or --pid");
	if (settings->frequency && settings->period)
		return error_usage("--freq and --count both set the rate; give one of them");
	if (settings->frequency > MAX_FREQUENCY)
		return error_usage("--freq takes at most %d", MAX_FREQUENCY);
	if (settings->burst_rate > MAX_BURST_RATE)
		return error_usage("--burst-rate takes at most %d", MAX_BURST_RATE);
	if (settings->burst_rate && options->refuses_branch_stacks)
		return error_usage(
			"--burst-rate is for branch stacks, so leave out --branch-any=0");
	settings->branch_stacks |= !!settings->burst_rate;
	if (settings->cgroup && (err = check_cgroup(settings->cgroup)))
		return err;
	if (settings->seconds == 0 || settings->seconds > MAX_SECONDS)
		return error_usage("--duration takes seconds above 0, and up to %.0f", MAX_SECONDS);
	if (!options->command && !pids && !settings->all_cpus)
		return error_usage(
			"record needs a command, or else --pid, --all-cpus or --cgroup: perf profgen record [OPTIONS] -- COMMAND");
	return (settings->call_graph ? check_call_graph(settings->call_graph) : NULL) ?:
		       (pids ? check_processes(settings->pids) : NULL);
}

/* As with perf record, the command starts after "--", or where the options end. */
static void sort_words(struct record_options *options, int argc, char *const *argv,
		       string_vector *own)
{
	string_vector *list = NULL;
	int at = 0;

	for (bool is_value = false; at < argc && strcmp(argv[at], "--") != 0; at++) {
		const char *word = argv[at];

		if (!is_value && word[0] != '-')
			break;
		if (!is_value)
			list = option_is_for_record(word) ? own : &options->words;
		if (!is_value && word_is_option(word, "p"))
			word = "--pid";
		if (!is_value && word_is_option(word, "g"))
			word = "--call-graph=fp";
		vector_push(list, word);
		is_value = !is_value && option_awaits_value(word);
	}
	at += at < argc && !strcmp(argv[at], "--");
	options->command = at < argc ? argv + at : NULL;
}

struct error *record_options_parse(struct record_options *options, int argc, char *const *argv)
{
	string_vector own __vector = {}, *words = &options->words;
	struct error *err;

	sort_words(options, argc, argv, &own);
	options->streams = asks_for_profile(words);
	/* The parser insists on an output. Like a recording, counts must serve any later profile.
	 */
	if (!options->streams) {
		vector_insert(words, 0, "--output=/dev/null");
		vector_insert(words, 0, "--format=counts");
	}
	if ((err = options_parse_for(COMMAND_RECORD, &options->own, (int)own.count,
				     (char *const *)own.items)))
		return err;
	vector_for_each(word, &own)
		options->refuses_branch_stacks |=
			(word_is_option(*word, "b") || word_is_option(*word, "branch-any")) &&
			!options->own.record.branch_stacks;
	err = options_parse(&options->shared, (int)words->count, (char *const *)words->items);
	if (!err && options_ask_for_help(&options->shared))
		return NULL;
	if (err && (options->command || own.count))
		return explain_refusal(err, words);
	error_destroy(err);
	return check_settings(options);
}
