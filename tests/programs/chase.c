// SPDX-License-Identifier: GPL-2.0-only
/* Follows pointers through more memory than any cache holds, so that one load takes all the time.
 */
#include <stdio.h>
#include <stdlib.h>

#define NODES (1UL << 23)

struct node {
	struct node *next;
};

__attribute__((noinline)) unsigned long chase(const struct node *node, unsigned long steps)
{
	unsigned long sum = 0;

#pragma nounroll
	while (steps--) {
		node = node->next; /* load */
		sum += (unsigned long)node;
		sum ^= sum >> 7;
	}
	return sum;
}

int main(void)
{
	struct node *nodes = malloc(NODES * sizeof(*nodes));

	if (!nodes)
		return 1;
	/* A full-period generator makes one cycle that no prefetcher can follow. */
	for (unsigned long i = 0; i < NODES; i++)
		nodes[i].next = &nodes[(i * 1664525 + 1013904223) % NODES];
	printf("%lx\n", chase(nodes, 3000000));
	free(nodes);
	return 0;
}
