// SPDX-License-Identifier: GPL-2.0
/*
 * named_threads SECONDS: a thread for each request, with a name of its own. About half of the time
 * is in decode(), and half in the main thread's housekeeping().
 */
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

#define ROUNDS 1000000

static uint32_t seed = 1;
static unsigned long requests;

static NOINLINE void decode(void)
{
	burn(uneven(&seed, ROUNDS));
}

static NOINLINE void housekeeping(void)
{
	burn(uneven(&seed, ROUNDS + 1));
}

static void *serve(void *unused)
{
	char name[16];

	snprintf(name, sizeof(name), "req-%lu", requests++ % 100000000);
	pthread_setname_np(pthread_self(), name);
	decode();
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	while (clock() < strtol(argv[1], NULL, 10) * CLOCKS_PER_SEC) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, serve, NULL) || pthread_join(thread, NULL))
			return 1;
		housekeeping();
	}
	return 0;
}
