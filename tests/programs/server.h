/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SERVER_H
#define SERVER_H

struct order {
	unsigned int units, region, price;
};

extern unsigned int (*rules[])(const struct order *order);
extern int rule_count;

#endif
