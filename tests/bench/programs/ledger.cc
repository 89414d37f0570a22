// SPDX-License-Identifier: GPL-2.0-only
// Makes up orders, then parses, matches, indexes and ranks them: templates, virtual calls and
// containers, with many branches that depend on the data. The argument is the number of rounds.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <queue>
#include <random>
#include <regex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{
using Random = std::minstd_rand;

struct Order {
	std::string trader;
	long price, size;
	bool buys;
};

std::string invent_line(Random &random)
{
	std::string line = random() % 2 ? "buy " : "sell ";

	for (auto length = 2 + random() % 3; length; length--)
		line += static_cast<char>('a' + random() % 7);
	return line + ' ' + std::to_string(1 + random() % 300) + '@' +
	       std::to_string(950 + random() % 100);
}

Order parse(const std::string &line)
{
	static const std::regex syntax("(buy|sell) ([a-z]+) ([0-9]+)@([0-9]+)");
	std::smatch parts;

	if (!std::regex_match(line, parts, syntax))
		std::abort();
	return { parts[2], std::stol(parts[4]), std::stol(parts[3]), parts[1] == "buy" };
}

template <typename Better> class Side
{
      public:
	void rest(const Order &order)
	{
		if (order.size)
			levels[order.price].push_back(order.size);
	}

	// Returns the value traded.
	long fill(Order &order)
	{
		long value = 0;

		while (order.size && !levels.empty() &&
		       !Better()(order.price, levels.begin()->first)) {
			auto &[price, queue] = *levels.begin();
			long size = std::min(order.size, queue.front());

			value += size * price;
			order.size -= size;
			queue.front() -= size;
			if (!queue.front())
				queue.pop_front();
			if (queue.empty())
				levels.erase(levels.begin());
		}
		return value;
	}

      private:
	std::map<long, std::deque<long>> levels;
};

long trade(const std::vector<Order> &orders)
{
	Side<std::greater<>> bids;
	Side<std::less<>> asks;
	long value = 0;

	for (Order order : orders) {
		if (order.buys) {
			value += asks.fill(order);
			bids.rest(order);
		} else {
			value += bids.fill(order);
			asks.rest(order);
		}
	}
	return value;
}

struct Rule {
	virtual ~Rule() = default;
	virtual bool holds(const Order &order) const = 0;
};

template <long Order::*field, long divisor> struct Multiple : Rule {
	bool holds(const Order &order) const override
	{
		return order.*field % divisor == 0;
	}
};

template <bool deciding> struct Pair : Rule {
	std::unique_ptr<Rule> left, right;

	bool holds(const Order &order) const override
	{
		return left->holds(order) == deciding ? deciding : right->holds(order);
	}
};

std::unique_ptr<Rule> invent_rule(Random &random, int depth)
{
	auto fill = [&](auto pair) -> std::unique_ptr<Rule> {
		pair->left = invent_rule(random, depth - 1);
		pair->right = invent_rule(random, depth - 1);
		return pair;
	};

	switch (random() % 2 + (depth ? 2 : 0)) {
	case 0:
		return std::make_unique<Multiple<&Order::price, 2>>();
	case 1:
		return std::make_unique<Multiple<&Order::size, 3>>();
	case 2:
		return fill(std::make_unique<Pair<true>>());
	default:
		return fill(std::make_unique<Pair<false>>());
	}
}

// Each key gets its own copy of every algorithm.
template <typename Key> size_t rank(std::vector<Order> orders, Key key)
{
	using Value = decltype(key(orders[0]));
	auto before = [&](const Order &a, const Order &b) { return key(a) < key(b); };
	auto half = orders.begin() + static_cast<long>(orders.size() / 2);
	std::unordered_map<Value, long> volume;
	std::priority_queue<Value> smallest;
	std::set<Value> open;
	size_t found = 0;

	for (const Order &order : orders) {
		volume[key(order)] += order.size;
		if (!open.insert(key(order)).second)
			open.erase(key(order));
		smallest.push(key(order));
		if (smallest.size() > 100)
			smallest.pop();
	}
	std::sort(orders.begin(), half, before);
	for (auto order = half; order != orders.end(); ++order)
		found += std::binary_search(orders.begin(), half, *order, before);
	std::stable_sort(half, orders.end(), before);
	std::inplace_merge(orders.begin(), half, orders.end(), before);
	return found + volume.size() + open.size() + volume.count(smallest.top());
}
} // namespace

int main(int argc, char **argv)
{
	Random random(static_cast<unsigned int>(argc));
	size_t sum = 0;

	for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1; round > 0; round--) {
		std::vector<Order> orders(2000);
		auto rule = invent_rule(random, 5);

		for (Order &order : orders) {
			order = parse(invent_line(random));
			sum += rule->holds(order);
		}
		sum += trade(orders);
		sum += rank(orders, [](const Order &o) { return o.price; });
		sum += rank(orders, [](const Order &o) { return o.trader; });
		sum += rank(orders, [](const Order &o) { return o.buys ? o.size : -o.size; });
		sum += rank(orders,
			    [](const Order &o) { return double(o.price) / double(o.size); });
	}
	std::printf("%zu\n", sum);
}
