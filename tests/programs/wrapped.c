// SPDX-License-Identifier: GPL-2.0-only
// A call through a pointer leads to `method`, which calls a leaf that needs no frame.
#define APART __attribute__((noipa))

volatile unsigned long state;

#ifndef CALLEE
#define CALLEE leaf
#endif

APART void leaf(void)
{
	state = state * 77 + 1;
	state = state * 31 + 2;
}

void (*volatile helper)(void) = leaf;

APART void method(void)
{
	state = 1;
	CALLEE();
	state = 2;
}

void (*volatile handler)(void) = method;

int main(void)
{
	state = 3;
	handler();
	state = 4;
	return 0;
}
