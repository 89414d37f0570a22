// SPDX-License-Identifier: GPL-2.0-only
/* What makes calling contexts hard: recursion, tail calls, callbacks and exceptions. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <vector>

#define NOINLINE __attribute__((noinline))

static volatile unsigned int sink;

static inline unsigned int stir(unsigned int value)
{
	return value & 1 ? value * 2654435761U + sink : value / 2 + 7;
}

extern "C" {

NOINLINE unsigned int churn(unsigned int value, unsigned int rounds)
{
	while (rounds--)
		value = stir(value);
	return value;
}

NOINLINE unsigned int descend(unsigned int depth)
{
	if (depth < 2)
		return churn(depth + sink, 2) & 3;
	return descend(depth - 1) * 3 ^ descend(depth - 2);
}

NOINLINE unsigned int pong(unsigned int depth);

NOINLINE unsigned int ping(unsigned int depth)
{
	return depth ? stir(pong(depth - 1)) : churn(sink, 5) + 1;
}

NOINLINE unsigned int pong(unsigned int depth)
{
	return stir(ping(depth)) + 1;
}

NOINLINE unsigned int last_leg(unsigned int value)
{
	return churn(value, 40) + 1;
}

NOINLINE unsigned int second_leg(unsigned int value)
{
	sink = value;
	return last_leg(value + 1);
}

NOINLINE unsigned int first_leg(unsigned int value)
{
	sink = value;
	return second_leg(value * 3);
}

/* Two routes lead to last_leg, so that a missing frame cannot be told. */
NOINLINE unsigned int fork_road(unsigned int value)
{
	return value % 3 ? second_leg(value) : last_leg(value ^ 5);
}

NOINLINE int by_churn(const void *left, const void *right)
{
	unsigned int a = churn(*static_cast<const unsigned int *>(left), 3);
	unsigned int b = churn(*static_cast<const unsigned int *>(right), 3);

	return a < b ? -1 : a > b;
}

NOINLINE unsigned int risk(unsigned int value)
{
	if (value % 16 == 0)
		throw std::range_error("unlucky");
	return churn(value, 4) + 1;
}
}

struct Guard {
	~Guard()
	{
		sink = churn(sink, 2);
	}
};

NOINLINE static unsigned int guarded(unsigned int value)
{
	Guard guard;

	return risk(value);
}

NOINLINE static unsigned int apply(const std::function<unsigned int(unsigned int)> &errand,
				   unsigned int value)
{
	try {
		return errand(value) + 1;
	} catch (const std::range_error &) {
		return churn(value, 9) + 2;
	}
}

static unsigned int sort_twice(unsigned int seed)
{
	std::vector<unsigned int> values;

	while (values.size() < 24)
		values.push_back(seed = stir(seed) + 1);
	std::qsort(values.data(), values.size(), sizeof(values[0]), by_churn);
	std::sort(values.begin(), values.end());
	return values[seed % values.size()];
}

int main(int argc, char **argv)
{
	const std::function<unsigned int(unsigned int)> errands[] = {
		guarded, first_leg, [](unsigned int value) { return ping(value % 7) + 1; }
	};
	unsigned int rounds = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 200, sum = 0;

	for (unsigned int round = 0; round < rounds; round++) {
		sum += descend(4 + round % 5) + first_leg(round) + fork_road(round);
		sum += sort_twice(round);
		for (const auto &errand : errands)
			sum += apply(errand, round);
	}
	std::printf("%u\n", sum);
	return 0;
}
