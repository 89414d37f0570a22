// SPDX-License-Identifier: GPL-2.0-only
// Overloads that hold inlined code, so that even the barest debug info describes them.

extern "C" int nudge(int value);

namespace
{
volatile long sink;

template <typename T> inline void drain(T value)
{
	for (; value > 0; value /= 2)
		sink = sink + static_cast<long>(value);
}
} // namespace

__attribute__((noinline)) void pour(int value)
{
	drain(value);
}

__attribute__((noinline)) void pour(long value)
{
	drain(value + 1);
}

int main()
{
	for (int round = 0; round < 3000; round++) {
		pour(nudge(round));
		if (round % 3 == 0)
			pour(static_cast<long>(round));
	}
}
