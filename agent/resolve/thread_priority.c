// SPDX-License-Identifier: GPL-2.0
#include <sys/resource.h>

#include "resolve/thread_priority.h"

/* A user who has lowered the priority keeps that handicap. */
#define NICE_STEPS 20

void priority_set(struct priority *priority, bool raised)
{
	if (raised == priority->is_raised)
		return;
	if (raised)
		priority->usual_nice = getpriority(PRIO_PROCESS, 0);
	setpriority(PRIO_PROCESS, 0, priority->usual_nice - (raised ? NICE_STEPS : 0));
	priority->is_raised = raised;
}
