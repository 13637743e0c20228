// SPDX-License-Identifier: GPL-2.0
/*
 * in_foreground COMMAND...: runs it as a terminal's job would: in a process group of its own, with
 * SIGINT not ignored. 'kill -INT -PID' is then the same as Ctrl-C.
 */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	signal(SIGINT, SIG_DFL);
	setpgid(0, 0);
	execvp(argv[1], argv + 1);
	perror(argv[1]);
	return 127;
}
