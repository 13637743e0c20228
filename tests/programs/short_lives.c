// SPDX-License-Identifier: GPL-2.0
/*
 * short_lives threads|children|orphans [COUNT]: nine tenths of the work is in handle_request(), in
 * tasks that live for about half a million instructions, and one tenth in housekeeping(). An orphan
 * starts its work when its parent has gone. Prints the nanoseconds of CPU time that the two took.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "burn.h"

#define REQUEST_ROUNDS 180000UL
#define DEFAULT_COUNT 1000

static uint64_t *requests_ns; /* shared with children */
static unsigned long rounds;

static uint64_t cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static NOINLINE void *handle_request(void *unused)
{
	uint64_t start_ns = cpu_time_ns();

	burn(rounds);
	*requests_ns += cpu_time_ns() - start_ns;
	return NULL;
}

static NOINLINE uint64_t housekeeping(unsigned long total)
{
	uint64_t start_ns = cpu_time_ns();

	burn(total);
	return cpu_time_ns() - start_ns;
}

static void run_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, handle_request, NULL))
		exit(1);
	pthread_join(thread, NULL);
}

static void run_child(void)
{
	if (!fork())
		_exit(!!handle_request(NULL));
	wait(NULL);
}

static void run_orphan(void)
{
	int line[2];
	char byte = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, line))
		exit(1);
	if (!fork()) {
		if (!fork() && read(line[1], &byte, 1) == 1)
			handle_request(NULL);
		_exit(0);
	}
	close(line[1]);
	wait(NULL);
	if (write(line[0], &byte, 1) != 1 || read(line[0], &byte, 1))
		exit(1);
	close(line[0]);
}

int main(int argc, char **argv)
{
	unsigned long count = argc > 2 ? strtoul(argv[2], NULL, 10) : DEFAULT_COUNT, total = 0;
	void (*run)(void) = run_thread;
	uint64_t housekeeping_ns;
	uint32_t seed = 1;

	requests_ns = mmap(NULL, sizeof(*requests_ns), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (argc < 2 || requests_ns == MAP_FAILED)
		return 2;
	if (strcmp(argv[1], "threads") != 0)
		run = strcmp(argv[1], "children") ? run_orphan : run_child;
	while (count--) {
		rounds = uneven(&seed, REQUEST_ROUNDS);
		total += rounds;
		run();
	}
	housekeeping_ns = housekeeping(total / 9);
	printf("%llu %llu\n", (unsigned long long)*requests_ns,
	       (unsigned long long)housekeeping_ns);
	return 0;
}
