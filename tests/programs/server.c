// SPDX-License-Identifier: GPL-2.0-only
/* Answers requests, one on each line: how many orders to price by the rules of server_rules.c. */
#include <stdio.h>
#include <stdlib.h>

#include "server.h"

static unsigned int price_orders(long count, unsigned int state)
{
	unsigned int sum = 0;

	while (count-- > 0) {
		state = state * 1664525 + 1013904223;

		struct order order = { .units = (state >> 24) + 1, .region = state >> 12 & 7 };

		for (int i = 0; i < rule_count; i++)
			order.price = rules[i](&order);
		sum += order.price;
	}
	return sum;
}

int main(void)
{
	char line[32];

	for (unsigned int number = 1; fgets(line, sizeof(line), stdin); number++)
		printf("%u\n", price_orders(strtol(line, NULL, 10), number));
	return 0;
}
