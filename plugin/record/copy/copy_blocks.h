/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy's cache of translated blocks. It lasts from one burst to the next. */
#ifndef PROFGEN_COPY_BLOCKS_H
#define PROFGEN_COPY_BLOCKS_H

#include "copy_system.h"

/* False if the system forbids generated code. */
bool blocks_init(void);
void blocks_forget(void);

/* The translation of the code that is at @address now. It lasts until the next call. */
const void *blocks_find(u64 address);

#endif
