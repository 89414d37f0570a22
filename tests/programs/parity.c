// SPDX-License-Identifier: GPL-2.0-only
/* Mutual recursion. GCC inlines the first rounds of it, and calls the rest. */
static volatile unsigned int sink;

unsigned int odd(unsigned int n);

unsigned int even(unsigned int n)
{
	sink ^= n;
	if (!n)
		return 1;
	return odd(n - 1) * 5 + sink;
}

unsigned int odd(unsigned int n)
{
	sink += n;
	return n ? even(n - 1) * 3 + sink : 0;
}

int main(void)
{
	for (unsigned int i = 0; i < 4000; i++)
		sink += even(i % 13) + odd(i % 7);
	return 0;
}
