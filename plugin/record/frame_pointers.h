/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the kernel can follow a program's calls. */
#ifndef PROFGEN_FRAME_POINTERS_H
#define PROFGEN_FRAME_POINTERS_H

#include <stdbool.h>

/*
 * Whether main(), or most functions, of the program at @path make calls without a frame pointer. It
 * judges some by their call-frame information. False if that cannot be told, and for all but
 * x86-64.
 */
bool program_lacks_frame_pointers(const char *path);

#endif
