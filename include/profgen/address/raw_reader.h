/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the unsymbolized profiles of --skip-symbolization, ours or llvm-profgen's. */
#ifndef PROFGEN_RAW_READER_H
#define PROFGEN_RAW_READER_H

#include <profgen/address/raw_contexts.h>

/* @base is added to each address, and @names keeps those of the contexts' functions. */
__must_check struct error *raw_text_read(const char *path, u64 base, struct raw_profile *raw,
					 raw_contexts *contexts, struct string_pool *names);

#endif
