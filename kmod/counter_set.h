/* SPDX-License-Identifier: GPL-2.0 */
/*
 * counter_set.h: the kernel counters of one event of a capture, one for each CPU or thread, and
 * their totals.
 *
 * Context: process, with the capture locked.
 */
#ifndef FIELDPROF_COUNTER_SET_H
#define FIELDPROF_COUNTER_SET_H

#include "request.h"
#include "sampler.h"

struct counter;

/* What the counter sets of one capture share. */
struct counter_set_context {
	struct ring __percpu *rings;
	struct pid_namespace *pid_ns; /* NULL for the initial one */
	struct file_ids *files;
	struct walker *walker; /* NULL without stacks */
	struct task_filter *filter; /* NULL unless an event needs it */
};

struct counter_set {
	struct perf_event_attr attr;
	struct sampler sampler;
	const struct counter_set
		*leader; /* whose samples carry its counts: itself, or its leader */
	bool per_cpu; /* its counters are, even if the sampler has a filter */
	bool holds_driver;
	bool rests_when_idle;
	struct cpumask cpus;
	unsigned int nr_counters;
	struct counter *counters; /* indexed by CPU, or in the order of the request's threads */
};

/*
 * Starts @sets[@index] for that event of the request. The counters of a group wait for
 * counter_set_start_group(). Even if this fails, the set must be stopped and freed.
 */
int counter_set_start(struct counter_set *sets, const struct capture_request *request,
		      unsigned int index, const struct counter_set_context *context,
		      struct netlink_ext_ack *ack);
/* If @sets[@index] leads a group, starts that on those of @cpus where it has counters. */
int counter_set_start_group(struct counter_set *sets, unsigned int index,
			    const struct cpumask *cpus, struct netlink_ext_ack *ack);
/*
 * Releases the counters and keeps their sums. A handler may run until a grace period passes.
 * A leader must come before its members, here and in counter_set_renew_cpu().
 */
void counter_set_stop(struct counter_set *set);
void counter_set_free(struct counter_set *set);

/* Replaces the counter of a CPU that has come online: going offline detached it for good. */
void counter_set_renew_cpu(struct counter_set *set, int cpu);

/* Sets @ack to what an error in making a counter means, and returns that error. */
int counter_set_explain(int err, struct netlink_ext_ack *ack);

int counter_set_change_period(struct counter_set *set, u32 period, struct netlink_ext_ack *ack);

/*
 * Adds up to nr_cpu_ids + 1 FIELDPROF_A_TOTAL attributes. Reading interrupts each CPU where a
 * counter is active, so any handler that was running before the call has finished after it.
 */
int counter_set_put_totals(struct counter_set *set, struct sk_buff *skb);

#endif
