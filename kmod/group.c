// SPDX-License-Identifier: GPL-2.0
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "group.h"
#include "perf_private.h"
#include "task_filter.h"

/* The group on one CPU. Once it is published, only the leader's handler writes to it. */
struct group_cpu {
	struct group_cpu *next_stopped;
	bool leader_stopped;
	struct {
		struct perf_event *event;
		u64 count; /* at the last sample */
	} members[];
};

struct group *group_alloc(u32 events)
{
	struct group *group = kzalloc(struct_size(group, cpus, nr_cpu_ids), GFP_KERNEL);

	if (!group)
		return NULL;
	group->events = events;
	group->size = hweight32(events);
	return group;
}

int group_start(struct group *group, int cpu, struct perf_event *const *counters)
{
	struct group_cpu *on_cpu = kzalloc(struct_size(on_cpu, members, group->size), GFP_KERNEL);
	unsigned int i;

	if (!on_cpu)
		return -ENOMEM;
	for (i = 0; i < group->size; i++)
		on_cpu->members[i].event = counters[i];
	rcu_assign_pointer(group->cpus[cpu], on_cpu);

	/* The leader comes last, so that its first sample finds the others counting. */
	while (i--)
		perf_event_enable(counters[i]);

	/* Older counters have the first claim, so enabling one may have pushed out another. */
	for (i = 0; i < group->size; i++) {
		if (perf_private_found_no_room(counters[i])) {
			group_stop(group, cpumask_of(cpu));
			return -ENOSPC;
		}
	}
	return 0;
}

void group_stop(struct group *group, const struct cpumask *cpus)
{
	struct group_cpu *on_cpu, *stopped = NULL;
	unsigned int i;
	int cpu;

	for_each_cpu(cpu, cpus) {
		on_cpu = rcu_dereference_protected(group->cpus[cpu], true);
		if (!on_cpu)
			continue;
		for (i = 0; i < group->size; i++)
			perf_event_disable(on_cpu->members[i].event);
		RCU_INIT_POINTER(group->cpus[cpu], NULL);
		on_cpu->next_stopped = stopped;
		stopped = on_cpu;
	}
	if (!stopped)
		return;

	/* Disabling a software counter can interrupt its handler, which then carries on. */
	synchronize_rcu();
	while ((on_cpu = stopped)) {
		stopped = on_cpu->next_stopped;
		kfree(on_cpu);
	}
}

bool group_read(const struct group *group, const struct task_filter *filter,
		struct fieldprof_counts *counts, bool leader_stops)
{
	/* Having interrupts off holds up a grace period. */
	struct group_cpu *on_cpu = rcu_dereference_sched(group->cpus[smp_processor_id()]);
	u32 events = group->events;
	unsigned int i;
	bool in_step;

	if (unlikely(!on_cpu))
		return false;
	if (filter && !task_filter_passes(filter)) {
		on_cpu->leader_stopped |= leader_stops;
		return false;
	}

	counts->section.kind = FIELDPROF_SECTION_COUNTS;
	counts->section.bytes = group_section_bytes(group);
	counts->events = group->events;
	for (i = 0; events; i++, events &= events - 1) {
		u64 count = perf_private_read_local(on_cpu->members[i].event);

		if (filter)
			count -= task_filter_foreign_count(filter, __ffs(events));
		counts->growth[i] = count - on_cpu->members[i].count;
		on_cpu->members[i].count = count;
	}
	in_step = !on_cpu->leader_stopped;
	on_cpu->leader_stopped = leader_stops;
	return in_step;
}
