/* SPDX-License-Identifier: GPL-2.0-only */
/* A checksum of a binary's code, which tells apart builds that have no build ID. */
#ifndef PROFGEN_FINGERPRINT_H
#define PROFGEN_FINGERPRINT_H

#include <profgen/base/compiler.h>

/* Stripping does not change it. 0 if @path cannot be read as ELF, or holds no code. */
u64 fingerprint_of(const char *path);

#endif
