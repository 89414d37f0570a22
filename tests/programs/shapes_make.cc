// SPDX-License-Identifier: GPL-2.0-only
#include "shapes.h"

namespace shapes
{
namespace
{
struct Square : Shape {
	explicit Square(long side) : side(side)
	{
	}

	long area() const override;

	long side;
};

struct Stairs : Shape {
	explicit Stairs(long steps)
	{
		while (steps--)
			heights.add(steps);
	}

	long area() const override
	{
		long sum = 0;

		heights.each([&](long height) { sum += height; });
		return sum;
	}

	List<long> heights;
};

long Square::area() const
{
	return side * side;
}
} // namespace

Shape *make(long side)
{
	if (side % 97 == 0)
		throw Degenerate{ side };
	if (side % 3)
		return new Square(side);
	return new Stairs(side % 11);
}

long first_side()
{
	static volatile long side = 1;

	return side;
}
} // namespace shapes
