/* SPDX-License-Identifier: GPL-2.0 */
/* sampler.h: the overflow handler, which records a sample and sets the next period. */
#ifndef FIELDPROF_SAMPLER_H
#define FIELDPROF_SAMPLER_H

#include <linux/perf_event.h>

#include "box_feed.h"
#include "ring.h"

struct file_ids;
struct group;
struct sampler_cpu;
struct task_filter;
struct walker;

/* Shared by all counters of one event. Its counter set fills in all from @pid_ns on. */
struct sampler {
	struct sampler_cpu __percpu *cpus;
	struct pid_namespace *pid_ns; /* NULL for the initial one */
	struct task_filter *filter; /* if only some tasks on its CPUs are sampled */
	struct group *group; /* if it leads one */
	struct file_ids *files;
	struct walker *walker; /* if its samples carry stacks */
	u32 period; /* changed with WRITE_ONCE() at any time */
	u32 rate; /* that rate_hold.h is to hold, or 0 */
	enum fieldprof_trigger trigger;
	u8 event_index;
	bool times; /* in user code too */
	bool jitter;
	bool is_unattended; /* it may feed the black box, or its rings are to last */
	struct box_feed feed;
};

int sampler_init(struct sampler *sampler, struct ring __percpu *rings);
/* Also takes a sampler that was never initialised. */
void sampler_destroy(struct sampler *sampler);

/* The overflow handler for the sampler's counters, whose context must be the sampler. */
perf_overflow_handler_t sampler_handler(const struct sampler *sampler);

/*
 * Makes this the one sampler that feeds the black box, in place of any other; its counters, of @attr,
 * may be running. Does nothing without a box. Context: process.
 */
void sampler_feed_box(struct sampler *sampler, const struct perf_event_attr *attr,
		      bool is_collector);
/* Does nothing unless it feeds the box. A grace period must pass before its capture is freed. */
void sampler_leave_box(struct sampler *sampler);

/* Fills in the lost and throttled fields of @total. */
void sampler_read(const struct sampler *sampler, int cpu_id, struct fieldprof_total *total);

#endif
