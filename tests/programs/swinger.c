// SPDX-License-Identifier: GPL-2.0
/*
 * swinger SECONDS RATE...: makes page faults at each rate a second in turn, for that long each.
 * It calls itself phase1, phase2 and so on.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "burn.h"

#define STEPS_A_SECOND 100

static void sleep_until(unsigned long long ns)
{
	struct timespec time = { .tv_sec = (time_t)(ns / 1000000000),
				 .tv_nsec = (long)(ns % 1000000000) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static char *fresh_page(char *place)
{
	return mmap(place, getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
}

static void fault_for(char *page, long seconds, long rate)
{
	unsigned long long next_ns = now_ns();

	for (long step = 0; step < seconds * STEPS_A_SECOND; step++) {
		for (long i = 0; i < rate / STEPS_A_SECOND; i++) {
			*(volatile char *)page = 1;
			fresh_page(page);
		}
		next_ns += 1000000000 / STEPS_A_SECOND;
		sleep_until(next_ns);
	}
}

int main(int argc, char **argv)
{
	char *page = fresh_page(NULL);
	char name[24];

	if (page == MAP_FAILED)
		return 1;
	for (int i = 2; i < argc; i++) {
		snprintf(name, sizeof(name), "phase%d", i - 1);
		prctl(PR_SET_NAME, name);
		fault_for(page, strtol(argv[1], NULL, 10), strtol(argv[i], NULL, 10));
	}
	return 0;
}
