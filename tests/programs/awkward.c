// SPDX-License-Identifier: GPL-2.0
/* awkward CASE: burns time in leaf(), below a stack that is hard to walk. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define ROUNDS 30000000
#define HUGE_BYTES (600 << 10)

static NOINLINE void leaf(unsigned long rounds)
{
	burn(rounds);
}

static NOINLINE void huge(void)
{
	char frame[HUGE_BYTES];

	/* Long beside the wait for its rule, which is several of the scheduler's slices. */
	leaf(6 * ROUNDS);
	KEEP(frame);
}

static NOINLINE void variable(void)
{
	char *frame = alloca(getpid() % 8 * 16 + 100);

	KEEP(frame);
	leaf(ROUNDS);
	KEEP(frame);
}

static NOINLINE void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf(ROUNDS);
	KEEP(0);
}

static void deep(void)
{
	recurse(150);
}

static void endless(void)
{
	recurse(5000);
}

/* The child never touches the pages that hold its callers, so they stay marked as unused. */
static NOINLINE void fork_worker(void)
{
	char gap[8192];

	KEEP(gap);
	if (!fork()) {
		leaf(ROUNDS);
		_exit(0);
	}
	wait(NULL);
	KEEP(gap);
}

static NOINLINE void nest(int depth)
{
	if (depth)
		nest(depth - 1);
	else
		fork_worker();
	KEEP(0);
}

static void forked(void)
{
	nest(12);
}

static void forked_deep(void)
{
	nest(60);
}

static NOINLINE void handler(int number)
{
	leaf(ROUNDS);
	KEEP(0);
}

static NOINLINE void signalled(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	KEEP(0);
}

static NOINLINE void *brief(void *unused)
{
	leaf(ROUNDS / 1000);
	KEEP(0);
	return NULL;
}

static NOINLINE void threads(void)
{
	pthread_t thread;

	for (int i = 0; i < 500 && !pthread_create(&thread, NULL, brief, NULL); i++)
		pthread_join(thread, NULL);
}

/* Rounds of one length would have a fixed period sample the same instruction each time. */
static NOINLINE void system_calls(void)
{
	uint32_t seed = 1;

	for (int i = 0; i < 200000; i++) {
		seed = seed * 1664525 + 1013904223;
		for (uint32_t pause = seed >> 26; pause; pause--)
			KEEP(pause);
		getppid();
	}
	KEEP(0);
}

/* Overwrites its own frame and its callers', with noise and with words that point at themselves. */
static NOINLINE void corrupt(void)
{
	volatile unsigned long anchor[1], *words = anchor;
	uint32_t seed = 1;

	__asm__ volatile("" : "+r"(words));
	for (int round = 0; round < 300; round++) {
		for (int i = 1; i < 48; i++)
			words[i] = round % 3 == 0 ? (unsigned long)&words[i] :
				   round % 3 == 1 ? (unsigned long)leaf + 4UL * i :
						    uneven(&seed, 4000000000UL);
		leaf(ROUNDS / 300);
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "huge", huge },	 { "variable", variable },
		{ "deep", deep },	 { "endless", endless },
		{ "signal", signalled }, { "threads", threads },
		{ "corrupt", corrupt },	 { "syscall", system_calls },
		{ "forked", forked },	 { "forked-deep", forked_deep },
	};
	char room_to_corrupt[1024];

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		if (!strcmp(argv[argc - 1], cases[i].name))
			cases[i].run();
	KEEP(room_to_corrupt);
	return 0;
}
