// SPDX-License-Identifier: GPL-2.0
/*
 * arm_shapes ROUNDS: main() calls run(), which calls in turn a function with a conditional epilogue,
 * one that makes system calls with r7 for its frame pointer, and one that calls clone().
 */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define NOINLINE __attribute__((noinline))
#define STACK_BYTES 8192

volatile int sink;

/* As clang ends a function. Most of its time is between the two halves of the first epilogue. */
void leave_early(int is_early);
__asm__(".pushsection .text; .syntax unified; .arm; .type leave_early, %function\n"
	"leave_early: push {r4, lr}; sub sp, #16; cmp r0, #0; addne sp, #16\n"
	".rept 50; movne r0, r0; .endr\n"
	"popne {r4, pc}; add sp, #16; pop {r4, pc}\n"
	".size leave_early, . - leave_early; .thumb; .popsection");

static NOINLINE void ask_kernel(int bytes)
{
	volatile unsigned char *buffer = alloca(bytes);

	buffer[0] = getpriority(PRIO_PROCESS, 0);
	sink = buffer[0];
}

static int child(void *unused)
{
	return 0;
}

static NOINLINE void spawn(void)
{
	static char stack[STACK_BYTES];

	sink = waitpid(clone(child, stack + STACK_BYTES, CLONE_VM | SIGCHLD, NULL), NULL, 0);
}

static NOINLINE void run(int round)
{
	for (int i = 0; i < 500; i++)
		leave_early(i % 2);
	for (int i = 0; i < 100; i++)
		ask_kernel(1 + round % 64);
	spawn();
	sink++;
}

int main(int argc, char **argv)
{
	for (int round = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0; round > 0; round--)
		run(round);
	return 0;
}
