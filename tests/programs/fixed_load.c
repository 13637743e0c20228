// SPDX-License-Identifier: GPL-2.0
/* fixed_load: does the same work each time, about a billion instructions, 11 frames deep. */
#include "burn.h"

/* About three instructions each. */
#define ROUNDS 345000000UL
#define CALLS 1000

static NOINLINE int level_0(unsigned long rounds)
{
	burn(rounds);
	return 0;
}

/* The barrier keeps the call from becoming a jump. */
#define LEVEL(name, callee)                            \
	static NOINLINE int name(unsigned long rounds) \
	{                                              \
		int depth = callee(rounds);            \
		__asm__ volatile("" : "+r"(depth));    \
		return depth + 1;                      \
	}

/* Below these are main() and the C library's three. */
LEVEL(level_1, level_0)
LEVEL(level_2, level_1)
LEVEL(level_3, level_2)
LEVEL(level_4, level_3)
LEVEL(level_5, level_4)
LEVEL(level_6, level_5)

int main(void)
{
	for (int i = 0; i < CALLS; i++)
		level_6(ROUNDS / CALLS);
	return 0;
}
