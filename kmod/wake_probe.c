// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "wake_probe.h"

/* sched_wakeup would not do: it may come on the woken task's CPU, where the waker is not known. */
static void add_if_wakes(struct tracepoint *tracepoint, void *data)
{
	struct wake_probe *probe = data;

	if (strcmp(tracepoint->name, "sched_waking") != 0 &&
	    strcmp(tracepoint->name, "sched_wakeup_new") != 0)
		return;
	if (!tracepoint_probe_register(tracepoint, probe->call, probe))
		probe->tracepoints[probe->nr_tracepoints++] = tracepoint;
}

int wake_probe_add(struct wake_probe *probe)
{
	/* The scheduler's tracepoints are not exported, so they are found by name. */
	for_each_kernel_tracepoint(add_if_wakes, probe);
	return probe->nr_tracepoints == ARRAY_SIZE(probe->tracepoints) ? 0 : -ENOMEM;
}

void wake_probe_remove(struct wake_probe *probe)
{
	while (probe->nr_tracepoints)
		tracepoint_probe_unregister(probe->tracepoints[--probe->nr_tracepoints],
					    probe->call, probe);
}
