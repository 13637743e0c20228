// SPDX-License-Identifier: GPL-2.0
/*
 * signed FRAMES: burns time below so many frames of 1 KiB, and again in a signal handler. Prints how
 * many of those frames hold a return address that has a signature.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
/* Keeps a call from becoming a jump, and memory from being optimised away. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static int nr_signed;

/* These are short, so that samples fall between the instructions that sign, save and check. */
static NOINLINE void leaf(void)
{
	KEEP(0);
}

static NOINLINE void caller(void)
{
	leaf();
	KEEP(0);
}

static NOINLINE void spin(void)
{
	for (int i = 0; i < 1500000; i++)
		caller();
}

static NOINLINE void handler(int number)
{
	spin();
	KEEP(number);
}

static NOINLINE void nest(int frames)
{
	void *const *record = __builtin_frame_address(0);
	char room[1024];

	nr_signed += record[1] != __builtin_return_address(0);
	if (frames > 1) {
		nest(frames - 1);
	} else {
		spin();
		raise(SIGUSR1);
	}
	KEEP(room);
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, handler);
	nest((int)strtol(argv[argc - 1], NULL, 10));
	printf("%d\n", nr_signed);
	return 0;
}
