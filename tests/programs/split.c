// SPDX-License-Identifier: GPL-2.0
/*
 * split MS: spends that much CPU time, 60% in sixty(), 30% in thirty() and 10% in ten().
 */
#include <stdlib.h>
#include <time.h>

#include "burn.h"

/* Each differs in what it returns, or the compiler would fold them into one. */
#define SHARE(name, tenths)                                                       \
	static NOINLINE __attribute__((aligned(64))) int name(unsigned long unit) \
	{                                                                         \
		burn(unit *(tenths));                                             \
		return tenths;                                                    \
	}

SHARE(sixty, 6)
SHARE(thirty, 3)
SHARE(ten, 1)

int main(int argc, char **argv)
{
	clock_t end =
		clock() + strtol(argc > 1 ? argv[1] : "1000", NULL, 10) * (CLOCKS_PER_SEC / 1000);
	uint32_t seed = 1;

	while (clock() < end) {
		unsigned long unit = uneven(&seed, 100000);

		sixty(unit);
		thirty(unit);
		ten(unit);
	}
	return 0;
}
