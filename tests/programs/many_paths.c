// SPDX-License-Identifier: GPL-2.0
/*
 * many_paths SECONDS: 70% of the time is below interpreter(), by paths that never repeat, and 30%
 * below checksum().
 */
#include <stdlib.h>

#include "burn.h"

#define DEPTH 20
#define NODES(x) x(0) x(1) x(2) x(3) x(4) x(5) x(6) x(7)
#define NR_NODES 8

static void (*const nodes[NR_NODES])(int);
static volatile int sink;
static uint32_t seed = 1;

static NOINLINE void leaf(void)
{
	burn(uneven(&seed, 100000));
}

static void descend(int depth)
{
	seed = seed * 1664525 + 1013904223;
	nodes[seed >> 29](depth);
}

/* Each adds its own number, so that no two can be folded into one, and no call is a jump. */
#define DEFINE_NODE(number)                          \
	static NOINLINE void node##number(int depth) \
	{                                            \
		depth ? descend(depth - 1) : leaf(); \
		sink += (number) + 1;                \
	}
#define NAME_NODE(number) node##number,

NODES(DEFINE_NODE)
static void (*const nodes[NR_NODES])(int) = { NODES(NAME_NODE) };

static NOINLINE void interpreter(void)
{
	for (int i = 0; i < 70; i++)
		descend(DEPTH);
	sink++;
}

static NOINLINE void checksum(void)
{
	for (int i = 0; i < 30; i++)
		leaf();
	sink++;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	while (clock() < strtol(argv[1], NULL, 10) * CLOCKS_PER_SEC) {
		interpreter();
		checksum();
	}
	return 0;
}
