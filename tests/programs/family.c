// SPDX-License-Identifier: GPL-2.0
/*
 * family: a thread "elder" exists from the start. On SIGUSR1 it, a new thread "younger" and a new
 * process "child" each do the same work. The file "ready" appears when the signal may be sent.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static pthread_barrier_t start;

static NOINLINE void *work(void *name)
{
	prctl(PR_SET_NAME, name);
	burn(50000000);
	return NULL;
}

static void *wait_and_work(void *name)
{
	pthread_barrier_wait(&start);
	return work(name);
}

int main(void)
{
	static char names[][8] = { "elder", "younger", "child" };
	pthread_t elder, younger;
	sigset_t signals;
	int received;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	pthread_barrier_init(&start, NULL, 2);
	pthread_create(&elder, NULL, wait_and_work, names[0]);
	close(creat("ready", 0600));
	sigwait(&signals, &received);

	if (!fork())
		_exit(!!work(names[2]));
	pthread_create(&younger, NULL, work, names[1]);
	pthread_barrier_wait(&start);
	pthread_join(elder, NULL);
	pthread_join(younger, NULL);
	return wait(NULL) < 0;
}
