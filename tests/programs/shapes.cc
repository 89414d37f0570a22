// SPDX-License-Identifier: GPL-2.0-only
// With shapes_make.cc, the shapes of C++ that a profile has to describe: virtual
// calls, templates in two units, lambdas, exceptions, members defined away from
// their declarations, and initializers of globals and thread-locals.
#include <stdio.h>

#include "shapes.h"

static long start = shapes::first_side();
thread_local long bias = shapes::first_side() + 1;

__attribute__((noinline)) static long measure(const shapes::List<shapes::Shape *> &list)
{
	long total = bias;

	list.each([&](const shapes::Shape *shape) { total += shape->area(); });
	return total;
}

int main()
{
	shapes::List<shapes::Shape *> list;
	shapes::List<long> totals;

	for (long side = start; side < 200; side++) {
		try {
			list.add(shapes::make(side));
		} catch (const shapes::Degenerate &failure) {
			totals.add(failure.side);
		}
		totals.add(measure(list));
	}
	list.each([](shapes::Shape *shape) { delete shape; });
	totals.each([](long total) { start ^= total; });
	printf("%ld\n", start);
}
