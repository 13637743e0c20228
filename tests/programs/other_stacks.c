// SPDX-License-Identifier: GPL-2.0
/* other_stacks CASE: burns time in leaf(), on a stack that is not simply its thread's own. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "burn.h"

#define ROUNDS (300000UL * SCALE)
#define TURNS 20
#define STACK_BYTES (64 << 10)

static ucontext_t scheduler, coroutine;
static char other_stack[STACK_BYTES] __attribute__((aligned(16)));

static NOINLINE void leaf(unsigned long rounds)
{
	burn(rounds);
}

static void make_coroutine(void (*entry)(void))
{
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = STACK_BYTES };
	coroutine.uc_link = &scheduler;
	makecontext(&coroutine, entry, 0);
}

static NOINLINE void co_entry(void)
{
	leaf(ROUNDS);
	KEEP(0);
}

static NOINLINE void coroutines(void)
{
	for (int i = 0; i < TURNS; i++) {
		make_coroutine(co_entry);
		swapcontext(&scheduler, &coroutine);
	}
	KEEP(0);
}

static NOINLINE void yield(void)
{
	swapcontext(&coroutine, &scheduler);
	KEEP(0);
}

static NOINLINE void co_yielder(void)
{
	uint32_t seed = 1;

	for (;;) {
		for (unsigned long pause = uneven(&seed, 16); pause; pause--)
			KEEP(pause);
		yield();
	}
}

/* Nearly all of its time is in the switch. */
static NOINLINE void switches(void)
{
	make_coroutine(co_yielder);
	for (int i = 0; i < 10000 * SCALE; i++)
		swapcontext(&scheduler, &coroutine);
	KEEP(0);
}

static NOINLINE void handler(int number)
{
	leaf(ROUNDS);
	KEEP(0);
}

static NOINLINE void raiser(void)
{
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = STACK_BYTES }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	for (int i = 0; i < TURNS; i++)
		raise(SIGUSR1);
	KEEP(0);
}

static NOINLINE void child(void)
{
	leaf(ROUNDS);
	_exit(0);
}

static NOINLINE void forker(void)
{
	for (volatile int i = 0; i < TURNS; i++) {
		if (!vfork()) /* NOLINT: the child's use of its parent's stack is the point */
			child(); /* NOLINT */
		wait(NULL);
	}
}

/* Between the frames lie pages that nothing has touched. */
static NOINLINE void buffered(void)
{
	char buffer[9 << 10];

	leaf(TURNS * ROUNDS);
	KEEP(buffer);
}

static NOINLINE void *worker(void *unused)
{
	buffered();
	KEEP(0);
	return NULL;
}

static void hole(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, worker, NULL))
		pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "coroutines", coroutines }, { "switches", switches }, { "altstack", raiser },
		{ "vfork", forker },	      { "hole", hole },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		if (!strcmp(argv[argc - 1], cases[i].name))
			cases[i].run();
	KEEP(0);
	return 0;
}
