/* SPDX-License-Identifier: GPL-2.0-only */
/* What `record` tells the user before and after a recording. */
#ifndef PROFGEN_RECORD_ACCOUNT_H
#define PROFGEN_RECORD_ACCOUNT_H

#include "recorder.h"

/* Says which events were chosen, and why. */
void record_announce(const struct recorder *recorder);

/* Sets the time that passed beside what the samples cover. With --quiet, it gives only warnings. */
void record_give_account(const struct recorder *recorder, const struct options *options);

#endif
