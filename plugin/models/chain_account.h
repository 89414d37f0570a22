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

#endif
