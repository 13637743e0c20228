/* SPDX-License-Identifier: GPL-2.0 */
/*
 * task_filter.h: picks some threads and their descendants out of counters that run on whole CPUs.
 *
 * A counter that a task inherits begins a new period, and ends before the task does. It would never
 * sample a task that lives for less than a period, nor any task's exit.
 *
 * Context: process, with the capture locked, unless a function says otherwise.
 */
#ifndef FIELDPROF_TASK_FILTER_H
#define FIELDPROF_TASK_FILTER_H

#include <linux/perf_event.h>

#include "request.h"

struct task_filter;

/* What the filter's tasks have done on one CPU since the start. */
struct task_share {
	u64 count;
	u64 time_ns;
};

int task_filter_init(void);
void task_filter_exit(void);

/* Returns a filter that no task passes yet, or NULL. */
struct task_filter *task_filter_alloc(const struct capture_request *request);
/* Lets the request's threads pass. Even if this fails, the filter must be stopped. */
int task_filter_start(struct task_filter *filter, const struct capture_request *request);
void task_filter_stop(struct task_filter *filter);
/* Takes NULL. A grace period must have passed since the filter and its counters were stopped. */
void task_filter_free(struct task_filter *filter);
/* Gives the caller what this CPU has counted since its last switch. The capture may be unlocked. */
void task_filter_split(struct task_filter *filter);
/* Must follow a CPU's coming online. */
int task_filter_renew_cpu(struct task_filter *filter, int cpu);
/*
 * A caller that has its own handler of @cpu's switches can spare the filter's. It must then call
 * task_filter_switch_out() from there, before the task that leaves loses its marks.
 */
void task_filter_watch_cpu(struct task_filter *filter, int cpu, bool watches);
void task_filter_switch_out(struct task_filter *filter);

/* Borrows a new counter of event @index on @cpu. A NULL @event gives it back. */
void task_filter_set_counter(struct task_filter *filter, int cpu, unsigned int index,
			     struct perf_event *event);
struct task_share task_filter_read(struct task_filter *filter, int cpu, unsigned int index);

/* Context for these two: an overflow handler, with interrupts off. */
bool task_filter_passes(const struct task_filter *filter);
/* How much of this CPU's counter is other tasks'. It stands still while one that passes runs. */
u64 task_filter_foreign_count(const struct task_filter *filter, unsigned int index);

#endif
