/* SPDX-License-Identifier: GPL-2.0-only */
/* What became of the samples that were offered to one profile. A zeroed account is empty. */
#ifndef PROFGEN_ACCOUNT_H
#define PROFGEN_ACCOUNT_H

#include <profgen/base/buffer.h>

struct account {
	u64 offered, dropped;
	struct buffer lines;   /* each starts with a newline */
	struct buffer details; /* the same, for what the user need not act on */
};

static inline u64 account_used(const struct account *account)
{
	return account->offered - account->dropped;
}

/* Notes that @samples went unused, and why. Does nothing for 0. */
__printf(3, 4) void account_drop(struct account *account, u64 samples, const char *format, ...);

__printf(2, 3) void account_note(struct account *account, const char *format, ...);

/* A note that is printed only with --verbose. */
#define account_detail(account, format, ...) \
	buffer_printf(&(account)->details, "\n" format, ##__VA_ARGS__)

void account_deinit(struct account *account);

#endif
