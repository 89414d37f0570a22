// SPDX-License-Identifier: GPL-2.0-only
// Makes up maps, finds routes and outlines on them, and packs the directions: loops over arrays,
// heaps and hash tables, with few calls. The argument is the number of rounds.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <queue>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{
constexpr int SIDE = 96;
constexpr std::array<int, 4> STEPS = { 1, -1, SIDE, -SIDE };

using Random = std::minstd_rand;
using Map = std::vector<int>; // the cost of each cell, or 0 for a wall
using Point = std::pair<int, int>;

Map invent_map(Random &random)
{
	Map map(size_t{ SIDE } * SIDE);

	for (int y = 1; y < SIDE - 1; y++)
		for (int x = 1; x < SIDE - 1; x++)
			if (random() % 5)
				map[y * SIDE + x] = 1 + int(random() % 9);
	return map;
}

std::string directions(const Map &map, int start)
{
	std::priority_queue<Point, std::vector<Point>, std::greater<>> open;
	std::vector<int> best(map.size(), 1 << 30);
	std::string text;

	for (open.emplace(best[start] = 0, start); !open.empty();) {
		auto [cost, at] = open.top();

		open.pop();
		for (size_t i = 0; cost == best[at] && i < STEPS.size(); i++) {
			int next = at + STEPS[i];

			if (map[next] && cost + map[next] < best[next]) {
				open.emplace(best[next] = cost + map[next], next);
				text += "ewsn"[i];
			}
		}
	}
	return text;
}

size_t count_regions(const Map &map)
{
	std::vector<int> parent(map.size());
	std::unordered_map<int, int> sizes;
	auto root = [&](int at) {
		while (parent[at] != at)
			at = parent[at] = parent[parent[at]];
		return at;
	};

	std::iota(parent.begin(), parent.end(), 0);
	for (int at = SIDE; at < SIDE * SIDE; at++)
		for (int step : { 1, SIDE })
			if (map[at] > 3 && map[at - step] > 3)
				parent[root(at)] = root(at - step);
	for (int at = 0; at < SIDE * SIDE; at++)
		if (map[at])
			sizes[root(at)]++;
	return sizes.size();
}

size_t outline(const Map &map, int cost)
{
	std::vector<Point> points, hull;
	auto turns_left = [](Point a, Point b, Point c) {
		return (b.first - a.first) * (c.second - a.second) >
		       (b.second - a.second) * (c.first - a.first);
	};

	for (int at = 0; at < SIDE * SIDE; at++)
		if (map[at] == cost)
			points.emplace_back(at % SIDE, at / SIDE);
	std::sort(points.begin(), points.end());
	for (Point point : points) {
		while (hull.size() > 1 && !turns_left(hull.end()[-2], hull.back(), point))
			hull.pop_back();
		hull.push_back(point);
	}
	return hull.size();
}

size_t packed_size(const std::string &text)
{
	std::unordered_map<std::string, size_t> codes;
	std::string word;

	for (char letter : text)
		if (codes.emplace(word += letter, codes.size()).second)
			word = letter;
	return codes.size();
}
} // namespace

int main(int argc, char **argv)
{
	Random random(static_cast<unsigned int>(argc));
	size_t sum = 0;

	for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1; round > 0; round--) {
		Map map = invent_map(random);

		sum += packed_size(directions(map, SIDE * SIDE / 2 + SIDE / 2)) +
		       count_regions(map);
		for (int cost = 1; cost < 5; cost++)
			sum += outline(map, cost);
	}
	std::printf("%zu\n", sum);
}
