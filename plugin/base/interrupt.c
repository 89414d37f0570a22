// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include <profgen/base/interrupt.h>

static volatile sig_atomic_t interrupted;

void interrupt_note(int number)
{
	interrupted = number;
}

void interrupt_divert(void (*handler)(int number))
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	const struct sigaction note = { .sa_handler = handler };
	const struct sigaction ignore = { .sa_handler = SIG_IGN };

	array_for_each(number, endings) {
		struct sigaction before;

		/* What nohup made us ignore stays ignored. */
		if (!sigaction(*number, NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(*number, &note, NULL);
	}
	sigaction(SIGPIPE, &ignore, NULL);
	sigaction(SIGXFSZ, &ignore, NULL);
}

void interrupt_catch(void)
{
	interrupt_divert(interrupt_note);
}

int interrupt_seen(void)
{
	return interrupted;
}

int interrupt_take(void)
{
	return __atomic_exchange_n(&interrupted, 0, __ATOMIC_RELAXED);
}
