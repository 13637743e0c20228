// SPDX-License-Identifier: GPL-2.0
/*
 * turns callers|names: runs one loop at one depth of the stack. Only its callers, or its thread's
 * name, tell the three quarters for "often" from the quarter for "seldom".
 */
#include <string.h>
#include <sys/prctl.h>

#include "burn.h"

#define TURNS 300

static NOINLINE int leaf(unsigned long rounds)
{
	burn(rounds);
	return 0;
}

/* The barrier keeps the call from becoming a jump, and the sum keeps the functions apart. */
#define CALLER(name, callee, mark)                     \
	static NOINLINE int name(unsigned long rounds) \
	{                                              \
		int sum = callee(rounds);              \
		__asm__ volatile("" : "+r"(sum));      \
		return sum + (mark);                   \
	}

CALLER(middle, leaf, 1)
CALLER(often, middle, 2)
CALLER(seldom, middle, 3)
CALLER(often_direct, leaf, 4)
CALLER(seldom_direct, leaf, 5)

static void vary_callers(unsigned long unit)
{
	often(3 * unit);
	seldom(unit);
	often_direct(3 * unit);
	seldom_direct(unit);
}

static void vary_names(unsigned long unit)
{
	prctl(PR_SET_NAME, "often");
	leaf(3 * unit);
	prctl(PR_SET_NAME, "seldom");
	leaf(unit);
}

int main(int argc, char **argv)
{
	void (*vary)(unsigned long unit) = argc > 1 && !strcmp(argv[1], "names") ? vary_names :
										   vary_callers;
	uint32_t seed = 1;

	for (int i = 0; i < TURNS; i++)
		vary(uneven(&seed, 100000));
	return 0;
}
