// SPDX-License-Identifier: GPL-2.0-only
#include <stdatomic.h>
#include <unistd.h>

#include <profgen/message.h>
#include <profgen/shortage.h>

static atomic_bool seen;

void shortage_note(void)
{
	seen = true;
}

bool shortage_seen(void)
{
	return seen;
}

void shortage_exit(void)
{
	/* Not exit(), whose handlers would free what another thread is using. */
	_exit(message_error(&error_no_memory));
}
