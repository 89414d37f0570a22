/* SPDX-License-Identifier: GPL-2.0-only */
/* The number by which LLVM knows a function: the first 8 bytes of the MD5 of its name. */
#ifndef PROFGEN_GUID_H
#define PROFGEN_GUID_H

#include <profgen/base/table.h>

u64 guid_of(const char *name);

#endif
