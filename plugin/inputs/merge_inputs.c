// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/inputs/merge_inputs.h>

#define DIGITS "0123456789"
#define BLANKS " \t"
#define MAX_LINE 8192 /* twice the longest path */

struct gathering {
	struct options *options;
	u64_vector *weights;
};

static void add_file(struct gathering *gathering, const char *name, u64 weight)
{
	struct options *options = gathering->options;

	name = string_pool_add(&options->strings, name);
	vector_push(&options->files, name);
	vector_push(gathering->weights, weight);
}

/* The weight that @text starts with, or 0. */
static u64 weight_of(const char *text)
{
	errno = 0;

	u64 weight = strspn(text, DIGITS) ? strtoull(text, NULL, 10) : 0;

	return errno ? 0 : weight;
}

static struct error *add_weighted(struct gathering *gathering, const char *value)
{
	const char *comma = value + strspn(value, DIGITS);

	if (!weight_of(value) || *comma != ',' || !comma[1])
		return error_usage(
			"--weighted-input takes a whole number above 0, a comma and a file, not '%s'",
			value);
	add_file(gathering, comma + 1, weight_of(value));
	return NULL;
}

/* Takes off the blanks around @text, and then a pair of quotes. */
static char *unwrap(char *text)
{
	text += strspn(text, BLANKS);

	char *end = text + strlen(text);

	while (end > text && strchr(BLANKS, end[-1]))
		end--;
	if (end - text > 1 && strchr("\"'", *text) && end[-1] == *text &&
	    !memchr(text + 1, *text, end - text - 2)) {
		text++;
		end--;
	}
	*end = '\0';
	return text;
}

static bool exists(const char *name)
{
	return !access(name, F_OK);
}

/* What follows "WEIGHT," in @line, or NULL. */
static char *after_weight(char *line)
{
	size_t digits = strspn(line, DIGITS);
	char *comma = line + digits + strspn(line + digits, BLANKS);

	return digits && *comma == ',' ? comma + 1 : NULL;
}

/* What a spreadsheet leaves of a failed formula, such as #N/A or #REF!, is no comment. */
static bool is_comment(const char *line)
{
	if (*line++ != '#')
		return false;

	size_t word = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");

	return !has_prefix(line, "N/A") && !(word && (line[word] == '!' || line[word] == '?'));
}

/* A line that names a file as it stands is that file, so what `find` prints needs no quoting. */
static struct error *add_line(struct gathering *gathering, char *line)
{
	if (!exists(line))
		line = unwrap(line);

	bool whole = exists(line);
	char *rest = after_weight(line), *copy __free = memory_strdup(rest ?: "");

	rest = rest ? unwrap(copy) : NULL;
	if (whole && rest && exists(rest))
		return error_failure(
			"'%s' is both a file, and a weight and a file; put ./ before the name that is meant",
			line);
	if (whole) {
		add_file(gathering, strcmp(line, "-") ? line : "./-", 1);
		return NULL;
	}
	if (!*line || is_comment(line))
		return NULL;
	if (rest && !weight_of(line))
		return error_failure("the weight in '%s' is not a whole number from 1 to 2^64-1",
				     line);
	if (!rest || !exists(rest))
		return error_failure(
			"cannot find '%s'; each line is FILE or WEIGHT,FILE, from the current folder",
			rest ?: line);
	add_file(gathering, strcmp(rest, "-") ? rest : "./-", weight_of(line));
	return NULL;
}

/* Lines end in LF, CR or both. */
static struct error *read_list(struct gathering *gathering, FILE *list, size_t *number)
{
	char line[MAX_LINE + 1] = "";
	struct error *err;
	size_t length = 0;

	for (int byte, previous = 0; previous != EOF; previous = byte) {
		byte = getc(list);
		if (!byte || length > MAX_LINE)
			return error_failure(
				"this is not a list of files; save it as UTF-8 text, with one name on each line, of at most %d bytes",
				MAX_LINE);
		if (byte != EOF && byte != '\n' && byte != '\r') {
			line[length++] = (char)byte;
			continue;
		}
		if (ferror(list))
			return error_failure("%m");
		if (byte == '\n' && previous == '\r')
			continue;
		line[length] = '\0';
		length = 0;
		if ((err = add_line(gathering, line + byte_order_mark_length(line))))
			return err;
		++*number;
	}
	return NULL;
}

static struct error *add_list(struct gathering *gathering, const char *name)
{
	bool standard = !strcmp(name, "-");
	FILE *list = standard ? stdin : memory_watch(fopen(name, "re"));
	size_t number = 1;

	if (!list)
		return error_failure("cannot read %s: %m; check --input-files", name);

	struct error *err = read_list(gathering, list, &number);

	if (!standard)
		fclose(list);
	return err ? error_wrap(err, "%s, line %zu", standard ? "standard input" : name, number) :
		     NULL;
}

struct seen_file {
	struct file_identity {
		u64 device, inode;
	} key;
};

struct error *merge_inputs_check(const string_vector *files)
{
	TABLE(struct seen_file) seen __table = {};
	const char *repeated = NULL;

	vector_for_each(name, files) {
		struct stat status;

		if (path_stat_input(*name, &status))
			return error_failure("cannot read %s: %m", *name);

		struct file_identity key = { status.st_dev, status.st_ino };

		if (table_find(&seen, &key))
			repeated = repeated ?: *name;
		else
			table_get(&seen, &key);
	}
	if (repeated)
		message_warning(
			"%s is given more than once, and counts each time (%zu repeat%s in all)",
			repeated, files->count - seen.count, plural(files->count - seen.count));
	return NULL;
}

struct error *merge_inputs_gather(struct options *options, u64_vector *weights)
{
	struct gathering gathering = { options, weights };
	struct error *err;

	while (weights->count < options->files.count)
		vector_push(weights, 1);
	vector_for_each(value, &options->merge.weighted)
		if ((err = add_weighted(&gathering, *value)))
			return err;
	vector_for_each(name, &options->merge.lists)
		if ((err = add_list(&gathering, *name)))
			return err;
	if (weights->count)
		return NULL;
	if (options->merge.lists.count)
		return error_failure("there is nothing to merge: --input-files lists no file");
	return error_usage("merge needs counts files: perf profgen merge FILE... [OPTIONS]");
}
