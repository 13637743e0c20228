/* SPDX-License-Identifier: GPL-2.0 */
/* support/fake_clock.h: replaces the clocks of the program that includes it. Sleep takes no time. */
#ifndef SUPPORT_FAKE_CLOCK_H
#define SUPPORT_FAKE_CLOCK_H

#include <sys/time.h>

#include "base/units.h"

static u64 fake_now_ns = 1000 * NS_PER_S;
static u64 fake_cpu_ns;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	u64 ns = clock == CLOCK_PROCESS_CPUTIME_ID ? fake_cpu_ns : fake_now_ns;
	struct timeval date;

	/* Files have real dates. */
	if (clock == CLOCK_REALTIME && !gettimeofday(&date, NULL))
		ns = date.tv_sec * NS_PER_S + date.tv_usec * 1000ULL;
	*time = (struct timespec){ .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
	return 0;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left)
{
	u64 ns = time->tv_sec * NS_PER_S + time->tv_nsec;

	fake_now_ns = flags & TIMER_ABSTIME ? MAX(fake_now_ns, ns) : fake_now_ns + ns;
	return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
