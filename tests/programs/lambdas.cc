// SPDX-License-Identifier: GPL-2.0-only
// Two lambdas that are inlined by way of a third function. Only generated recordings sample it.
volatile int sink;

template <typename Action> static inline void twice(Action action)
{
	action(1);
	action(2);
}

namespace shop
{
__attribute__((noinline)) void host()
{
	twice([](int step) { sink = step; });	/* first */
	twice([](auto step) { sink = -step; }); /* second */
}
} // namespace shop

int main()
{
	shop::host();
}
