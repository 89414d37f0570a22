/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the user registers and stack of a sample. perf hands a plugin neither, but its pointer to
 * the call chain leads into the raw record, whose layout perf_event_open(2) gives.
 */
#ifndef PROFGEN_USER_STATE_H
#define PROFGEN_USER_STATE_H

#include <profgen/collect/sample.h>

/* Fills in @sample->user from the rest of @sample. @misc is that of the record's header. */
void user_state_find(struct sample *sample, const struct perf_event_attr *attr, u16 misc);

#endif
