// SPDX-License-Identifier: GPL-2.0
/*
 * fixed_load [--threaded|PROGRAM]: does the same work each time, 11 frames deep, or runs the program.
 * Prints the nanoseconds that took, and for how many of them its parent, the profiler, ran.
 */
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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

static unsigned long long parent_ns(void)
{
	struct timespec time = {};
	clockid_t clock;

	if (!clock_getcpuclockid(getppid(), &clock))
		clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

int main(int argc, char **argv)
{
	unsigned long long parent_start_ns = parent_ns(), start_ns = now_ns(), took_ns;
	bool threaded = argc > 1 && !strcmp(argv[1], "--threaded");
	int status = 0;

	if (threaded && start_idle_thread())
		return 1;
	if (argc == 1 || threaded)
		for (int i = 0; i < CALLS; i++)
			level_6(ROUNDS / CALLS);
	else if (posix_spawn(NULL, argv[1], NULL, NULL, argv + 1, environ) || wait(&status) < 0)
		return 1;
	took_ns = now_ns() - start_ns;
	printf("%llu %llu\n", took_ns, parent_ns() - parent_start_ns);
	return status != 0;
}
