// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/counts/account.h>

void account_drop(struct account *account, u64 samples, const char *format, ...)
{
	va_list arguments;

	if (!samples)
		return;
	accumulate(&account->dropped, samples);
	buffer_printf(&account->lines, "\n%" PRIu64 " dropped (%.1f%%): ", samples,
		      percent(samples, account->offered));
	va_start(arguments, format);
	buffer_vprintf(&account->lines, format, arguments);
	va_end(arguments);
}

void account_note(struct account *account, const char *format, ...)
{
	va_list arguments;

	buffer_add_string(&account->lines, "\n");
	va_start(arguments, format);
	buffer_vprintf(&account->lines, format, arguments);
	va_end(arguments);
}

void account_deinit(struct account *account)
{
	buffer_deinit(&account->lines);
	buffer_deinit(&account->details);
}
