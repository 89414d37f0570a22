/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells the user which stacks of an event are incomplete, and what to do about it. */
#ifndef PROFGEN_CHAIN_ACCOUNT_H
#define PROFGEN_CHAIN_ACCOUNT_H

#include <profgen/counts/account.h>
#include <profgen/counts/counts.h>

#define FOR_FRAME_POINTERS \
	"build with -fno-omit-frame-pointer (rustc: -Cforce-frame-pointers) and record with -g"

/* Notes each fault in @account. One that changes the look of the profile is a warning instead. */
void chain_account(const struct event *event, struct account *account);

/* A fault is common if more than one stack in this many has it. */
#define COMMON_SHARE 100

/* Notes each common fault in @list, and warns of none. */
void chain_list_common_faults(const struct event *event, struct account *list);

#endif
