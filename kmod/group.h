/* SPDX-License-Identifier: GPL-2.0 */
/*
 * group.h: counters on one CPU that are all read whenever the first of them takes a sample.
 *
 * Kernel counters cannot form a group in perf's core. These are pinned instead, so that all of
 * them count all of the time.
 */
#ifndef FIELDPROF_GROUP_H
#define FIELDPROF_GROUP_H

#include <linux/perf_event.h>

#include "fieldprof_netlink.h"
#include "fieldprof_record.h"

struct group_cpu;
struct task_filter;

struct group {
	u32 events; /* a bit for the index of each; the lowest leads */
	unsigned int size;
	struct group_cpu __rcu *cpus[]; /* by CPU; NULL where the group is stopped */
};

/* Returns a group to kfree() once it has stopped everywhere, or NULL. */
struct group *group_alloc(u32 events);

/*
 * Enables @counters, which are new, pinned and disabled, and borrows them until group_stop().
 * Returns -ENOSPC, with all of them disabled again, if the PMU has no room.
 *
 * Context: process, with the capture locked.
 */
int group_start(struct group *group, int cpu, struct perf_event *const *counters);
/* Disables the counters on @cpus, and waits until no handler reads them. Context: the same. */
void group_stop(struct group *group, const struct cpumask *cpus);

static inline u32 group_section_bytes(const struct group *group)
{
	return sizeof(struct fieldprof_counts) + group->size * sizeof(u64);
}

/*
 * Fills in group_section_bytes() at @counts with the growth since the last call on this CPU.
 * Returns false if the counters did not all cover the same time. @leader_stops says that this
 * will be so for the next call. With a @filter, only the tasks that pass it count, and only their
 * calls.
 *
 * Context: the leader's overflow handler, with interrupts off.
 */
bool group_read(const struct group *group, const struct task_filter *filter,
		struct fieldprof_counts *counts, bool leader_stops);

#endif
