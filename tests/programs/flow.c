// SPDX-License-Identifier: GPL-2.0-only
// Control flow whose counts can be worked out: a jump table, a cold part, and each kind of call.
#define APART __attribute__((noinline))
// The assembler comment keeps the compiler from merging one use with another.
#define WORK(n)                                                   \
	({                                                        \
		state += (n), state ^= 5, state *= 3, state -= 7; \
		__asm__ volatile("# " #n);                        \
	})

volatile unsigned int state;

APART void often(void)
{
	WORK(1);
}

APART void seldom(void)
{
	WORK(2);
}

void (*volatile handlers[])(void) = { often, often, often, seldom };

APART void dispatch(unsigned int turn)
{
	handlers[turn % 4]();
	WORK(3);
}

APART void last(void)
{
	WORK(4);
}

APART void relay(void)
{
	WORK(5);
	last();
}

APART __attribute__((cold)) void complain(void)
{
	WORK(6);
}

APART void choose(unsigned int choice)
{
	switch (choice) {
	case 0:
		WORK(10); /* never */
		__attribute__((fallthrough));
	case 1:
		WORK(11); /* shared */
		break;
	case 2:
		WORK(12);
		break;
	case 3:
		WORK(13);
		break;
	case 4:
		complain();
		WORK(14);
		break;
	case 5:
		WORK(15);
		break;
	default:
		break;
	}
	state = state + 1;
}

APART unsigned int divide(const unsigned int *divisor)
{
	WORK(7);
	state = state / *divisor;
	WORK(8);
	return state;
}

int main(void)
{
	for (unsigned int turn = 0; turn < 20000; turn++) {
		dispatch(turn);
		choose(1 + turn % 5);
		if (turn % 2)
			relay();
	}
	return 0;
}
