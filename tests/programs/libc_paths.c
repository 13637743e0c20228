// SPDX-License-Identifier: GPL-2.0
/* libc_paths: spends its time in turn where a C library has assembly, or calls back. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

#define ROUNDS (1000000UL * SCALE)
#define BYTES 16384

static NOINLINE void leaf(void)
{
	burn(ROUNDS);
}

static __attribute__((constructor)) void constructor(void)
{
	leaf();
	KEEP(0);
}

static NOINLINE void at_exit(void)
{
	leaf();
	KEEP(0);
}

static NOINLINE void handler(int number)
{
	leaf();
	KEEP(0);
}

static NOINLINE void raiser(int flags)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
	raise(SIGUSR1);
	KEEP(0);
}

static NOINLINE void copier(void)
{
	static char from[BYTES + 8], to[BYTES + 8];

	for (volatile int i = 0; i < 200 * SCALE; i++) {
		memset(from, i, BYTES - i % 64);
		KEEP(from);
		memcpy(to + i % 5, from + i % 3, BYTES - i % 64);
		KEEP(to);
	}
}

/* With a second thread, read() is a point of cancellation. */
static NOINLINE void reader(void)
{
	int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	char buffer[256];

	for (int i = 0; i < 3000 * SCALE && read(fd, buffer, 1 + i % sizeof(buffer)) > 0; i++)
		KEEP(buffer);
	close(fd);
}

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static NOINLINE void formatter(void)
{
	static char texts[500][32];
	uint32_t seed = 1;

	for (int round = 0; round < SCALE; round++) {
		for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
			char *text = malloc(uneven(&seed, 200));

			snprintf(text, sizeof(*texts), "%lx %g", uneven(&seed, 99999), seed / 7.0);
			snprintf(texts[i], sizeof(*texts), "%ld", strtol(text, NULL, 16));
			free(text);
		}
		qsort(texts, sizeof(texts) / sizeof(*texts), sizeof(*texts), compare);
	}
	KEEP(texts);
}

static NOINLINE void *worker(void *unused)
{
	leaf();
	reader();
	KEEP(0);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	atexit(at_exit);
	raiser(0);
	raiser(SA_SIGINFO);
	copier();
	formatter();
	return pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL);
}
