// SPDX-License-Identifier: GPL-2.0
/* pulser: at a high priority, works for 1 to 3 ms and sleeps for about half a millisecond, for ever. */
#include <sched.h>

#include "burn.h"

int main(void)
{
	uint32_t seed = 1;

	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 80 }))
		return 1;
	for (;;) {
		for (unsigned long long end_ns = now_ns() + uneven(&seed, 2000000);
		     now_ns() < end_ns;)
			burn(10000);
		usleep(uneven(&seed, 600));
	}
}
