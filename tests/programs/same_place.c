// SPDX-License-Identifier: GPL-2.0
/*
 * same_place: sleeps under eight chains of callers in turn, with the same stack pointer and the same
 * innermost frames. Prints each chain as in a folded stack, and the nanoseconds that it took.
 */
#include <alloca.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

#define DEPTH 3
#define CHAINS (1 << DEPTH)
#define ROUNDS 40

static volatile int turns[2], room = 32;

/* The room on its stack makes a walk need the frame pointer. */
static NOINLINE void nap(int chain)
{
	volatile char *bytes = alloca(room);

	*bytes = usleep(2000 * (chain + 1));
}

static void left(int chain, int depth);
static void right(int chain, int depth);

static inline __attribute__((always_inline)) void descend(int chain, int depth)
{
	if (depth == DEPTH)
		nap(chain);
	else if (chain >> depth & 1)
		right(chain, depth + 1);
	else
		left(chain, depth + 1);
}

static NOINLINE void left(int chain, int depth)
{
	descend(chain, depth);
	turns[0]++;
}

static NOINLINE void right(int chain, int depth)
{
	descend(chain, depth);
	turns[1]++;
}

int main(void)
{
	unsigned long long ns[CHAINS] = {};

	for (int i = 0; i < ROUNDS * CHAINS; i++) {
		unsigned long long start_ns = now_ns();

		descend(i % CHAINS, 0);
		ns[i % CHAINS] += now_ns() - start_ns;
	}
	for (int chain = 0; chain < CHAINS; chain++) {
		for (int depth = 0; depth < DEPTH; depth++)
			printf(chain >> depth & 1 ? "right;" : "left;");
		printf("nap %llu\n", ns[chain]);
	}
	return 0;
}
