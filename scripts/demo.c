// SPDX-License-Identifier: GPL-2.0-only
/*
 * The program that scripts/demo profiles: a bytecode interpreter with dynamic types, running a
 * search for the longest Collatz chain.
 *
 * Like most interpreters it is ready for much that seldom happens: real numbers, overflow, type
 * errors. A compiler cannot tell those paths from the common one until it is given a profile.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>

enum type {
	NIL,
	INTEGER,
	REAL
};

struct value {
	enum type type;
	union {
		long integer;
		double real;
	};
};

enum opcode {
	SET,
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	REMAINDER,
	IF_LESS,
	IF_EQUAL,
	GOTO,
	HALT
};

/* `to` is the register that gets the result, or the instruction that a jump goes to. */
struct instruction {
	enum opcode opcode;
	int to, left, right;
};

static double to_real(const struct value *value)
{
	if (value->type == NIL)
		errx(1, "a register was read before it was set");
	return value->type == REAL ? value->real : (double)value->integer;
}

/* Returns false if the result is no integer, or too large for one. */
static bool integer_arithmetic(enum opcode opcode, long left, long right, long *result)
{
	switch (opcode) {
	case ADD:
		return !__builtin_add_overflow(left, right, result);
	case SUBTRACT:
		return !__builtin_sub_overflow(left, right, result);
	case MULTIPLY:
		return !__builtin_mul_overflow(left, right, result);
	default:
		if (right <= 0)
			return false;
		if (left >= 0 && !(right & (right - 1)))
			*result = opcode == DIVIDE ? left >> __builtin_ctzl(right) :
						     left & (right - 1);
		else
			*result = opcode == DIVIDE ? left / right : left % right;
		return true;
	}
}

static double real_arithmetic(enum opcode opcode, double left, double right)
{
	switch (opcode) {
	case ADD:
		return left + right;
	case SUBTRACT:
		return left - right;
	case MULTIPLY:
		return left * right;
	case DIVIDE:
		return left / right;
	default:
		errx(1, "a remainder needs integers and a positive divisor");
	}
}

static void arithmetic(enum opcode opcode, const struct instruction *at, struct value *registers)
{
	const struct value *left = &registers[at->left];
	const struct value *right = &registers[at->right];
	long integer;

	if (left->type == INTEGER && right->type == INTEGER &&
	    integer_arithmetic(opcode, left->integer, right->integer, &integer)) {
		registers[at->to] = (struct value){ INTEGER, .integer = integer };
		return;
	}

	double real = real_arithmetic(opcode, to_real(left), to_real(right));

	registers[at->to] = (struct value){ REAL, .real = real };
}

static int compare(const struct instruction *at, const struct value *registers)
{
	const struct value *left = &registers[at->left];
	const struct value *right = &registers[at->right];

	if (left->type == INTEGER && right->type == INTEGER)
		return (left->integer > right->integer) - (left->integer < right->integer);
	return (to_real(left) > to_real(right)) - (to_real(left) < to_real(right));
}

void interpret(const struct instruction *program, struct value *registers)
{
	for (const struct instruction *next = program;;) {
		const struct instruction *at = next++;

		switch (at->opcode) {
		case SET:
			registers[at->to] = registers[at->left];
			break;
		case ADD:
			arithmetic(ADD, at, registers);
			break;
		case SUBTRACT:
			arithmetic(SUBTRACT, at, registers);
			break;
		case MULTIPLY:
			arithmetic(MULTIPLY, at, registers);
			break;
		case DIVIDE:
			arithmetic(DIVIDE, at, registers);
			break;
		case REMAINDER:
			arithmetic(REMAINDER, at, registers);
			break;
		case IF_LESS:
			if (compare(at, registers) < 0)
				next = &program[at->to];
			break;
		case IF_EQUAL:
			if (compare(at, registers) == 0)
				next = &program[at->to];
			break;
		case GOTO:
			next = &program[at->to];
			break;
		case HALT:
			return;
		}
	}
}

enum {
	ZERO,
	ONE,
	TWO,
	THREE,
	LIMIT,
	START,
	N,
	ODD,
	STEPS,
	BEST_START,
	BEST_STEPS,
	REGISTERS
};

enum {
	NEXT_START = 0,
	NEXT_STEP = 3,
	HALVE = 10,
	CHAIN_END = 13,
	CHECK_LIMIT = 16
};

static const struct instruction longest_chain[] = {
	[NEXT_START] = { ADD, START, START, ONE },
	{ SET, N, START, 0 },
	{ SET, STEPS, ZERO, 0 },
	[NEXT_STEP] = { IF_EQUAL, CHAIN_END, N, ONE },
	{ REMAINDER, ODD, N, TWO },
	{ IF_EQUAL, HALVE, ODD, ZERO },
	{ MULTIPLY, N, N, THREE },
	{ ADD, N, N, ONE },
	{ ADD, STEPS, STEPS, ONE },
	[HALVE] = { DIVIDE, N, N, TWO },
	{ ADD, STEPS, STEPS, ONE },
	{ GOTO, NEXT_STEP, 0, 0 },
	[CHAIN_END] = { IF_LESS, CHECK_LIMIT, STEPS, BEST_STEPS },
	{ SET, BEST_STEPS, STEPS, 0 },
	{ SET, BEST_START, START, 0 },
	[CHECK_LIMIT] = { IF_LESS, NEXT_START, START, LIMIT },
	{ HALT, 0, 0, 0 },
};

int main(void)
{
	struct value registers[REGISTERS] = {
		[ZERO] = { INTEGER, .integer = 0 },	  [ONE] = { INTEGER, .integer = 1 },
		[TWO] = { INTEGER, .integer = 2 },	  [THREE] = { INTEGER, .integer = 3 },
		[LIMIT] = { INTEGER, .integer = 400000 }, [START] = { INTEGER, .integer = 0 },
		[BEST_STEPS] = { INTEGER, .integer = 0 },
	};

	interpret(longest_chain, registers);
	printf("The longest Collatz chain up to %ld starts at %ld and has %ld steps.\n",
	       registers[LIMIT].integer, registers[BEST_START].integer,
	       registers[BEST_STEPS].integer);
	return 0;
}
