// SPDX-License-Identifier: GPL-2.0-only
#include "server.h"

static unsigned int surcharge(const struct order *order)
{
	unsigned int price = order->price + order->units * 7;

	if (order->region > 7)
		price += price / order->region;
	return price + (price >> 3 ^ order->region);
}

static unsigned int rebate(const struct order *order)
{
	return order->price - (order->price >> 4);
}

unsigned int (*rules[])(const struct order *order) = {
	surcharge, surcharge, surcharge, surcharge, surcharge, surcharge, surcharge, rebate,
};
int rule_count = sizeof(rules) / sizeof(rules[0]);
