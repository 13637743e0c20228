/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/thread_priority.h: lets this thread run ahead of busy ones, for a short while. */
#ifndef RESOLVE_THREAD_PRIORITY_H
#define RESOLVE_THREAD_PRIORITY_H

#include <stdbool.h>

/* Starts out zeroed. */
struct priority {
	bool is_raised;
	int usual_nice;
};

/* Without the right to raise it, nothing happens. Real-time tasks always come first. */
void priority_set(struct priority *priority, bool raised);

#endif
