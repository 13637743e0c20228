/* SPDX-License-Identifier: GPL-2.0 */
/*
 * wake_probe.h: calls a function whenever a task is being woken, if the kernel has tracepoints.
 *
 * Context: process.
 */
#ifndef FIELDPROF_WAKE_PROBE_H
#define FIELDPROF_WAKE_PROBE_H

#include <linux/tracepoint.h>

/* Context: the waker, which may be an interrupt, and may hold the scheduler's locks. */
typedef void wake_probe_fn(void *context, struct task_struct *woken);

#ifdef CONFIG_TRACEPOINTS
/* Even if this fails, the probe must be removed. */
int wake_probe_add(wake_probe_fn *probe, void *context);
/* It may still run until tracepoint_synchronize_unregister() returns. */
void wake_probe_remove(wake_probe_fn *probe, void *context);
#else
static inline int wake_probe_add(wake_probe_fn *probe, void *context)
{
	return 0;
}

static inline void wake_probe_remove(wake_probe_fn *probe, void *context)
{
}
#endif

#endif
