/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Leaves a copy nothing but its own memory and its channel. The code that it runs is somebody
 * else's, and `record` may be root.
 */
#ifndef PROFGEN_COPY_SANDBOX_H
#define PROFGEN_COPY_SANDBOX_H

#include "copy_system.h"

/* False if any step fails. */
bool sandbox_enter(const struct copy_setup *setup);

#endif
