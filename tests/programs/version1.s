# SPDX-License-Identifier: GPL-2.0-only
# The program of tests/data/version1.counts. Its bytes must not change.
	.text
	.globl	_start
	.type	_start, @function
_start:	nop
	call	step
	jmp	_start
	.size	_start, . - _start

	.type	step, @function
step:	test	%eax, %eax
	jz	1f
	nop
1:	nop
	ret
	.size	step, . - step
