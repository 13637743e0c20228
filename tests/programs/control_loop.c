// SPDX-License-Identifier: GPL-2.0
/* control_loop CYCLES: 5,000 times a second, on the dot, spends 30% in control() and 70% in rest(). */
#include <stdlib.h>

#include "burn.h"

#define CYCLE_NS 200000ULL

static NOINLINE void control(unsigned long long end_ns)
{
	while (now_ns() < end_ns)
		burn(1000);
}

/* Its rounds differ, or the compiler would fold the two functions into one. */
static NOINLINE void rest(unsigned long long end_ns)
{
	while (now_ns() < end_ns)
		burn(1010);
}

int main(int argc, char **argv)
{
	unsigned long long start_ns = now_ns();

	for (long cycles = strtol(argv[argc - 1], NULL, 10); cycles--; start_ns += CYCLE_NS) {
		control(start_ns + CYCLE_NS * 3 / 10);
		rest(start_ns + CYCLE_NS);
	}
	return 0;
}
