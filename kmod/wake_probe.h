/* SPDX-License-Identifier: GPL-2.0 */
/*
 * wake_probe.h: calls a function whenever a task is being woken, if the kernel has tracepoints.
 *
 * Context: process.
 */
#ifndef FIELDPROF_WAKE_PROBE_H
#define FIELDPROF_WAKE_PROBE_H

#include <linux/tracepoint.h>

/* Its user fills in @call, and zeroes the rest. */
struct wake_probe {
	/* Context: the waker, which may be an interrupt, and may hold the scheduler's locks. */
	void (*call)(void *probe, struct task_struct *woken);
	struct tracepoint *tracepoints[2];
	unsigned int nr_tracepoints;
};

#ifdef CONFIG_TRACEPOINTS
/* Even if this fails, the probe must be removed. */
int wake_probe_add(struct wake_probe *probe);
/* It may still be called until tracepoint_synchronize_unregister() returns. */
void wake_probe_remove(struct wake_probe *probe);
#else
static inline int wake_probe_add(struct wake_probe *probe)
{
	return 0;
}

static inline void wake_probe_remove(struct wake_probe *probe)
{
}
#endif

#endif
