// SPDX-License-Identifier: GPL-2.0
/* computed_goto ROUNDS: main() calls run(), which calls interpret(), which calls helper(). */
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

volatile int sink;

static NOINLINE int helper(int value)
{
	sink = value;
	return value + 1;
}

static NOINLINE int interpret(const unsigned char *program, int rounds)
{
	static const void *const cases[] = { &&add, &&call, &&loop };
	const unsigned char *next = program;
	unsigned int random = 1;
	int value = 0;

	goto *cases[*next++];
add:
	value += sink;
	value ^= value << 3;
	goto *cases[*next++];
call:
	value = helper(value);
	goto *cases[*next++];
loop:
	if (--rounds == 0)
		return value;
	/* Rounds of one length would let a fixed period hit the same instruction every time. */
	random = random * 1664525 + 1013904223;
	next = program + (random >> 30);
	goto *cases[*next++];
}

unsigned char bytecode[] = { 0, 0, 0, 0, 1, 0, 0, 2 };

static NOINLINE int run(int rounds)
{
	return interpret(bytecode, rounds) + 1;
}

int main(int argc, char **argv)
{
	sink = run((int)strtol(argv[argc - 1], NULL, 10));
	return 0;
}
