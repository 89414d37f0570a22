// SPDX-License-Identifier: GPL-2.0-only
// Orders and stock, in node-based containers that outgrow the caches.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{

struct Item {
	virtual ~Item() = default;
	virtual long price(long count) const = 0;
	long stock = 0;
	std::string name;
};

template <int Discount> struct Priced : Item {
	long price(long count) const override
	{
		long whole = count * static_cast<long>(name.size());

		return count > 4 ? whole - whole * Discount / 100 : whole;
	}
};

struct Order {
	unsigned int item, depot;
	long count;
};

template <typename Key, typename Value> class Ranking
{
      public:
	void add(const Key &key, Value value)
	{
		totals[key] += value;
	}

	Value best(size_t wanted) const
	{
		std::vector<Value> values;

		for (const auto &[key, value] : totals)
			if (value % 3)
				values.push_back(value);
		wanted = std::min(wanted, values.size());
		std::partial_sort(values.begin(), values.begin() + static_cast<long>(wanted),
				  values.end(), std::greater<>());
		values.resize(wanted);
		return std::accumulate(values.begin(), values.end(), Value());
	}

      private:
	std::map<Key, Value> totals;
};

class Depots
{
      public:
	explicit Depots(unsigned int size) : size(size), queues(size / 64)
	{
		for (unsigned int i = 0; i < size; i++) {
			std::unique_ptr<Item> item = make_item();

			item->name = "part " + std::to_string(random());
			item->stock = static_cast<long>(random() % 12);
			items.emplace(number(i), std::move(item));
		}
	}

	void take_orders(unsigned int count)
	{
		while (count--) {
			Order order = { number(random() % size),
					static_cast<unsigned int>(random() % queues.size()),
					static_cast<long>(random() % 8 + 1) };

			queues[order.depot].push_back(order);
		}
	}

	long deliver()
	{
		for (auto &queue : queues)
			queue.remove_if([this](const Order &order) { return fill(order); });
		return takings.best(100);
	}

      private:
	static unsigned int number(unsigned long index)
	{
		return static_cast<unsigned int>(index * 2654435761U);
	}

	std::unique_ptr<Item> make_item()
	{
		if (random() % 4)
			return std::make_unique<Priced<5>>();
		return std::make_unique<Priced<20>>();
	}

	bool fill(const Order &order)
	{
		Item &item = *items.at(order.item);

		if (item.stock < order.count) {
			item.stock += 6;
			return false;
		}
		item.stock -= order.count;
		takings.add({ order.depot, order.item % 32 }, item.price(order.count));
		return true;
	}

	unsigned int size;
	std::mt19937 random{ 1 }; // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must be the same
	std::unordered_map<unsigned int, std::unique_ptr<Item>> items;
	std::vector<std::list<Order>> queues;
	Ranking<std::pair<unsigned int, unsigned int>, long> takings;
};

} // namespace

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
	Depots depots(600000);
	long sum = 0;

	while (rounds-- > 0) {
		depots.take_orders(30000);
		sum += depots.deliver();
	}
	std::printf("%ld\n", sum);
}
