// SPDX-License-Identifier: GPL-2.0
/*
 * pulser: at a high priority, works for 1 to 3 ms and sleeps for about half a millisecond, again and
 * again. It begins after 0.1 s, and ends 0.8 s later.
 */
#include <sched.h>

#include "burn.h"

int main(void)
{
	uint32_t seed = 1;

	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 80 }))
		return 1;
	usleep(100000);
	for (unsigned long long last_ns = now_ns() + 800000000; now_ns() < last_ns;) {
		for (unsigned long long end_ns = now_ns() + uneven(&seed, 2000000);
		     now_ns() < end_ns;)
			burn(10000);
		usleep(uneven(&seed, 600));
	}
	return 0;
}
