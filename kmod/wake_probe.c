// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "wake_probe.h"

struct probe_change {
	int (*apply)(struct tracepoint *tracepoint, void *probe, void *context);
	wake_probe_fn *probe;
	void *context;
	int err;
};

/* sched_wakeup would not do: it may come on the woken task's CPU, where the waker is not known. */
static void change_if_wakes(struct tracepoint *tracepoint, void *data)
{
	struct probe_change *change = data;
	int err;

	if (strcmp(tracepoint->name, "sched_waking") &&
	    strcmp(tracepoint->name, "sched_wakeup_new"))
		return;
	err = change->apply(tracepoint, change->probe, change->context);
	change->err = change->err ?: err;
}

/* The scheduler's tracepoints are not exported, so they are found by name. */
static int change_probe(struct probe_change *change)
{
	for_each_kernel_tracepoint(change_if_wakes, change);
	return change->err;
}

int wake_probe_add(wake_probe_fn *probe, void *context)
{
	return change_probe(&(struct probe_change){ tracepoint_probe_register, probe, context });
}

void wake_probe_remove(wake_probe_fn *probe, void *context)
{
	change_probe(&(struct probe_change){ tracepoint_probe_unregister, probe, context });
}
