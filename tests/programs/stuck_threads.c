// SPDX-License-Identifier: GPL-2.0
/*
 * stuck_threads [MORE]: has threads that wait for ever, each in its own way and under its own name,
 * and MORE that read. Creates the file "ready" once all have begun to.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline))
#endif
#define DEPTH 150

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;
static int silent[2], begun[2];
static volatile int sink;

static void announce(void)
{
	pid_t tid = gettid();

	if (write(begun[1], &tid, sizeof(tid)) != sizeof(tid))
		abort();
}

static FRAME void read_for_ever(void)
{
	char byte;

	announce();
	sink = read(silent[0], &byte, 1);
}

static FRAME void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&both);
	announce();
	sink = pthread_mutex_lock(second);
}

static FRAME void left_first(void)
{
	take_both(&left, &right);
	sink++;
}

static FRAME void right_first(void)
{
	take_both(&right, &left);
	sink++;
}

/* Until its child has exited, the parent's wait is uninterruptible. */
static FRAME void wait_for_child(void)
{
	announce();
	if (!vfork()) { /* NOLINT: the child must not go on */
		prctl(PR_SET_PDEATHSIG, SIGKILL); /* NOLINT */
		pause();
		_exit(0);
	}
	sink++;
}

static FRAME void descend(int levels)
{
	volatile unsigned char bytes[200];

	bytes[0] = 0;
	if (levels > 1)
		descend(levels - 1);
	else
		read_for_ever();
	sink = bytes[0];
}

static FRAME void deep(void)
{
	descend(DEPTH);
	sink++;
}

static FRAME void large_frame(void)
{
	volatile unsigned char bytes[200 << 10];

	bytes[0] = 0;
	read_for_ever();
	sink = bytes[0];
}

static FRAME void handler(int signal_number)
{
	read_for_ever();
	sink++;
}

static FRAME void on_other_stack(void)
{
	static char bytes[64 << 10];

	sigaltstack(&(stack_t){ .ss_sp = bytes, .ss_size = sizeof(bytes) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	sink = raise(SIGUSR1);
}

static const struct way {
	const char *name;
	void (*wait)(void);
} ways[] = {
	{ "left", left_first },	      { "right", right_first },
	{ "parent", wait_for_child }, { "deep", deep },
	{ "large", large_frame },     { "handler", on_other_stack },
	{ "reader", read_for_ever },  { "more", read_for_ever },
};

static FRAME void *run(void *context)
{
	const struct way *way = context;

	prctl(PR_SET_NAME, way->name);
	way->wait();
	return NULL;
}

static void await_sleep(pid_t tid)
{
	char path[64], text[64] = "";

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	while (!strstr(text, ") S ") && !strstr(text, ") D ")) {
		int fd = open(path, O_RDONLY);

		if (read(fd, text, sizeof(text) - 1) <= 0)
			abort();
		close(fd);
		sched_yield();
	}
}

int main(int argc, char **argv)
{
	const int named = sizeof(ways) / sizeof(*ways) - 1;
	const int count = named + (argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0);
	pthread_attr_t attributes;
	pthread_t thread;
	pid_t tid;

	if (pipe(silent) || pipe(begun))
		return 1;
	pthread_barrier_init(&both, NULL, 2);
	pthread_attr_init(&attributes);
	for (int i = 0; i < count; i++) {
		pthread_attr_setstacksize(&attributes, i < named ? 512 << 10 : 128 << 10);
		if (pthread_create(&thread, &attributes, run, (void *)&ways[i < named ? i : named]))
			return 1;
	}
	for (int i = 0; i < count && read(begun[0], &tid, sizeof(tid)) > 0; i++)
		await_sleep(tid);
	close(creat("ready", 0600));
	pause();
	return 0;
}
