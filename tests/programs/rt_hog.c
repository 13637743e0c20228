// SPDX-License-Identifier: GPL-2.0
/*
 * rt_hog MS: spins at SCHED_FIFO in main > control_loop > step > runaway, below a frame of 8 KiB, and
 * prints the most nanoseconds that anything took from one step.
 * rt_hog MS deep: the same below more such frames, so that no copy of the stack has all callers.
 * rt_hog - COMMAND...: runs that at SCHED_FIFO instead.
 */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

#define STEP_ROUNDS 160000

static NOINLINE void runaway(void)
{
	burn(STEP_ROUNDS);
}

static NOINLINE void step(void)
{
	char frame[8192];

	KEEP(frame);
	runaway();
	KEEP(frame);
}

static NOINLINE unsigned long long control_loop(unsigned long long ns)
{
	unsigned long long shortest = -1, longest = 0, last, end;

	/* The first step takes the page faults. */
	step();
	for (last = now_ns(), end = last + ns; last < end;) {
		unsigned long long took;

		step();
		took = now_ns() - last;
		last += took;
		shortest = took < shortest ? took : shortest;
		longest = took > longest ? took : longest;
	}
	return longest - shortest;
}

static NOINLINE unsigned long long descend(int depth, unsigned long long ns)
{
	char frame[8192];

	KEEP(frame);
	ns = depth ? descend(depth - 1, ns) : control_loop(ns);
	KEEP(frame);
	return ns;
}

int main(int argc, char **argv)
{
	unsigned long long ns;

	if (argc < 2 || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 })) {
		perror("rt_hog");
		return 1;
	}
	if (!strcmp(argv[1], "-"))
		return execvp(argv[2], argv + 2);
	ns = strtoull(argv[1], NULL, 10) * 1000000;
	printf("%llu\n", argc > 2 ? descend(3, ns) : control_loop(ns));
	return 0;
}
