/* SPDX-License-Identifier: GPL-2.0-only */
/* How control leaves an instruction. Written apart from the product's decoder, which it checks. */
#ifndef LBRSIM_EXIT_H
#define LBRSIM_EXIT_H

#include <stdint.h>

enum exit_kind {
	NO_BRANCH,
	CONDITIONAL,
	JUMP,
	INDIRECT_JUMP,
	CALL,
	INDIRECT_CALL,
	RETURN
};

/* Each takes the bytes of one whole, valid instruction. */
enum exit_kind x86_exit(const uint8_t *op);
enum exit_kind aarch64_exit(const uint8_t *bytes);

#endif
