// SPDX-License-Identifier: GPL-2.0-only
/* Two frames and a leaf that needs none. It uses no library, so that it builds for any target. */
static volatile int sink;

__attribute__((noinline)) void leaf(void)
{
	sink++;
}

__attribute__((noinline)) void inner(void)
{
	leaf();
	sink++;
}

void outer(void)
{
	inner();
	sink++;
}
