// SPDX-License-Identifier: GPL-2.0
/*
 * ping_pong ROUNDS: passes a byte to another process and back, and prints what that took, as
 * assignments for a shell. Each process waits under left() and right() in turn, at equal depth.
 *
 * The other process is a program of its own, as most that talk to each other are.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "burn.h"

static int input = STDIN_FILENO, output = STDOUT_FILENO;

static NOINLINE void pass(char *byte)
{
	if (read(input, byte, 1) != 1 || write(output, byte, 1) != 1)
		err(1, "cannot pass the byte");
}

static NOINLINE void left(void)
{
	char byte = 'l';

	pass(&byte);
}

static NOINLINE void right(void)
{
	char byte = 'r';

	pass(&byte);
}

static NOINLINE void play(long rounds)
{
	for (; rounds > 0; rounds -= 2) {
		left();
		right();
	}
}

static void start_partner(char **argv)
{
	int there[2], back[2];

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	if (!fork()) {
		dup2(there[0], STDIN_FILENO);
		dup2(back[1], STDOUT_FILENO);
		execlp(argv[0], argv[0], argv[1], "as the partner of another", NULL);
		err(1, "%s", argv[0]);
	}
	close(back[1]);
	input = back[0];
	output = there[1];
}

static long switches_of(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

int main(int argc, char **argv)
{
	unsigned long long start_ns, end_ns;
	int status;

	if (argc < 2)
		errx(2, "usage: ping_pong ROUNDS");
	if (argc > 2) {
		play(strtol(argv[1], NULL, 10));
		return 0;
	}
	start_partner(argv);
	start_ns = now_ns();
	if (write(output, "", 1) != 1)
		err(1, "cannot serve");
	play(strtol(argv[1], NULL, 10));
	end_ns = now_ns();
	if (wait(&status) < 0 || status)
		errx(1, "the partner failed");
	printf("play_ns=%llu switches=%ld\n", end_ns - start_ns,
	       switches_of(RUSAGE_SELF) + switches_of(RUSAGE_CHILDREN));
	return 0;
}
