// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/session/command_check.h>

#define OPTION "--comms="

/* The list for perf has each name as typed, and then without blanks and cut short. */
static struct wanted_command command_from(const char *name, size_t length)
{
	while (length && isspace((unsigned char)*name)) {
		name++;
		length--;
	}

	struct wanted_command command = { .typed = name, .typed_length = (int)length };

	length = min(length, (size_t)COMM_LENGTH);
	while (length && isspace((unsigned char)name[length - 1]))
		length--;
	memcpy(command.kept, name, length);
	return command;
}

void command_check_init(struct command_check *check, const struct options *options)
{
	const char *list = options_for_perf(options, OPTION);

	if (!list)
		return;
	list += strlen(OPTION);
	for (size_t length; *(list += strspn(list, ",")); list += length) {
		length = strcspn(list, ",");

		struct wanted_command command = command_from(list, length);

		if (!*command.kept || has_prefix(list, "file://") ||
		    (check->unseen.count &&
		     !strcmp(vector_last(&check->unseen)->kept, command.kept)))
			continue;
		vector_push(&check->unseen, command);
	}
}

void command_check_deinit(struct command_check *check)
{
	vector_deinit(&check->unseen);
}

void command_check_see(struct command_check *check, const char *command)
{
	const struct wanted_command seen = command_from(command, strlen(command));

	check->any_seen = true;
	vector_filter(&check->unseen, wanted, strcmp(wanted->kept, seen.kept) != 0);
}

void command_check_warn(const struct command_check *check)
{
	/* With no sample at all, the error names the filters. */
	if (!check->any_seen)
		return;
	vector_for_each(command, &check->unseen)
		message_warning(
			"'%.*s' in --comms chose no sample; perf report --sort=comm lists the commands",
			command->typed_length, command->typed);
}
