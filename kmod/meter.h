/* SPDX-License-Identifier: GPL-2.0 */
/*
 * meter.h: one event of a capture, with a kernel counter for each CPU or thread.
 *
 * Context: process, with the capture locked.
 */
#ifndef FIELDPROF_METER_H
#define FIELDPROF_METER_H

#include "request.h"
#include "sampler.h"

struct counter;

struct meter {
	struct perf_event_attr attr;
	struct sampler sampler;
	bool per_cpu;
	struct cpumask cpus;
	unsigned int nr_counters;
	struct counter *counters; /* indexed by CPU, or in the order of the request's threads */
};

/* Starts the request's event @index. Even if this fails, the meter must be stopped and freed. */
int meter_start(struct meter *meter, const struct request *request, unsigned int index,
		struct ring __percpu *rings, struct pid_namespace *pid_ns,
		struct netlink_ext_ack *ack);
/* Releases the counters and keeps their sums. A handler may run until a grace period passes. */
void meter_stop(struct meter *meter);
void meter_free(struct meter *meter);

/* Replaces the counter of a CPU that has come online: going offline detached it for good. */
void meter_renew_cpu(struct meter *meter, int cpu);

int meter_set_period(struct meter *meter, u32 period, struct netlink_ext_ack *ack);

/*
 * Adds up to nr_cpu_ids + 1 FIELDPROF_A_TOTAL attributes. Reading interrupts each CPU where a
 * counter is active, so any handler that was running before the call has finished after it.
 */
int meter_put_totals(struct meter *meter, struct sk_buff *skb);

#endif
