/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A checksum of a binary's code. It tells apart the builds that have no build ID, and the outputs
 * of BOLT, which gives one build ID to all that it makes from one input.
 */
#ifndef PROFGEN_FINGERPRINT_H
#define PROFGEN_FINGERPRINT_H

#include <profgen/binary/elf_file.h>

/* Stripping does not change it. 0 if @file is NULL or holds no code. */
u64 fingerprint_of(const struct elf_file *file);

/* Whether BOLT wrote @file, or the binary whose debug file it is. */
bool is_bolt_output(const struct elf_file *file);

/* Whether a debug file, which has no code to compare, shows that it is of another run of BOLT. */
bool is_of_other_bolt_output(const struct elf_file *debug_file, const struct elf_file *executable);

#endif
