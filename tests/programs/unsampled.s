# SPDX-License-Identifier: GPL-2.0-only
# Each check_ function can leave half-way, by a call or a tail call of a function that is long.
	.macro work count
	.rept \count
	add %esi, %eax
	.endr
	.endm

	.macro function name
	.type \name, @function
\name:
	.endm

	.macro check name, way_out:vararg
	function \name
	work 30
	jz 1f
	work 30
	ret
1:	\way_out
	ret
	.size \name, . - \name
	.endm

	.globl main
	check check_call, call complain
	check check_tail, jmp complain
	check check_fatal, call give_up

	function complain
	work 39
	ret
	.size complain, . - complain

	function give_up
	call abort@plt
	.size give_up, . - give_up

# Always calls a function that is too short to be sure of a sample.
	function main
	work 30
	call brief
	work 30
	ret
	.size main, . - main

	function brief
	ret
	.size brief, . - brief

	.section .note.GNU-stack, "", @progbits
