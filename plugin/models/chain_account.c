// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <linux/perf_event.h>

#include <profgen/base/message.h>
#include <profgen/counts/event_kind.h>

#include "chain_account.h"

/* A fault is worth a warning when one stack in this many has it. */
#define WARNING_SHARE 10

#define FAULT_FORMAT "%" PRIu64 " of %" PRIu64 " stacks of %s %s"

static const char *const explanations[CHAIN_FAULTS] = {
	[CHAIN_UNREADABLE] =
		"could not be unwound, as the samples hold no usable registers and stack; "
		"use the file as perf record wrote it, or record with --call-graph fp",
	[CHAIN_FOREIGN] = "could not be unwound, as they are not of a 64-bit x86 or Arm process; "
			  "record with --call-graph fp",
	[CHAIN_NO_BINARY] = "may lack callers, as they pass through a binary that was not found; "
			    "name it with --binary when the recording is read",
	[CHAIN_NO_RULE] =
		"may lack callers, as they pass through code with no call-frame information",
};

#define CUT "end early, where the copy of the stack does; "
/* The kernel takes a little from the 65528 bytes, as the whole sample must fit in 64 KiB. */
#define LARGEST_COPY 60000

static const char *explain(const struct event *event, enum chain_fault fault)
{
	if (fault != CHAIN_CUT)
		return explanations[fault];
	if (event->longest_cut >= LARGEST_COPY)
		return CUT "perf can copy no more, so " FOR_FRAME_POINTERS;
	if (event->longest_cut)
		return CUT "record with a larger size, up to --call-graph dwarf,65528";
	return CUT
		"if that was smaller, record with --call-graph dwarf,65528, and else " FOR_FRAME_POINTERS;
}

/* Notes the stacks that reach perf's limit of frames, if there are at least @least. */
static void note_limit(const struct event *event, u64 least, struct account *account)
{
	if (event->chains_at_limit < least || event->chains_past_limit)
		return;
	account_note(
		account,
		"%" PRIu64 " of %" PRIu64 " stacks of %s stop at the limit of %" PRIu64
		" frames, and may lack their outermost callers; %s",
		event->chains_at_limit, event->counted, event->name, event->chain_limit,
		event->chain_limit == PERF_MAX_STACK_DEPTH ?
			"raise it with sysctl kernel.perf_event_max_stack=1024" :
			"record with a larger depth or max-stack, up to the sysctl kernel.perf_event_max_stack");
}

void chain_account(const struct event *event, struct account *account)
{
	note_limit(event, 1, account);
	for (size_t fault = 0; fault < CHAIN_FAULTS; fault++) {
		u64 stacks = event->chain_faults[fault];

		if (stacks && stacks >= event->counted / WARNING_SHARE)
			message_warning(FAULT_FORMAT, stacks, event->counted, event->name,
					explain(event, fault));
		else if (stacks)
			account_note(account, FAULT_FORMAT, stacks, event->counted, event->name,
				     explain(event, fault));
	}
}

void chain_list_common_faults(const struct event *event, struct account *list)
{
	/* A single wait may be most of the time. */
	u64 least = event_is_waiting(event) ? 1 : event->counted / COMMON_SHARE + 1;

	note_limit(event, least, list);
	for (size_t fault = 0; fault < CHAIN_FAULTS; fault++)
		if (event->chain_faults[fault] >= least)
			account_note(list, FAULT_FORMAT, event->chain_faults[fault], event->counted,
				     event->name, explain(event, fault));
}
