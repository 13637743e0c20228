/* SPDX-License-Identifier: GPL-2.0 */
/*
 * source/perf_task_share.h: the totals of some threads and their descendants, for an event that is
 * sampled on whole CPUs.
 *
 * A software event is counted a second time, by an inherited counter. A PMU has none to spare, so
 * its count is that of the samples.
 */
#ifndef SOURCE_PERF_TASK_SHARE_H
#define SOURCE_PERF_TASK_SHARE_H

#include "source/perf_set.h"
#include "source/source.h"

struct perf_share {
	struct perf_set twin; /* counts the same event; it has no lanes for a PMU's */
	struct perf_set clock; /* runs whenever the threads do, with a lane for each CPU */

	struct fieldprof_total own;
	/* These are as of the last reading. */
	u64 sampled;
	total_vec cpus;
	total_vec clock_totals;
	total_vec twin_totals;
};

/* @attr is the event's, for counting. Even if this fails, the share must be freed. */
int perf_share_open(struct perf_share *share, const struct perf_event_attr *attr,
		    const struct event *event, const struct source_config *config,
		    struct error *err);
void perf_share_stop(struct perf_share *share);
void perf_share_free(struct perf_share *share);

/*
 * Returns the threads' total, given those of the whole @cpus and the sum of the periods of the
 * threads' samples. Their part of the CPUs' losses is an estimate.
 */
struct fieldprof_total perf_share_read(struct perf_share *share, const total_vec *cpus, u64 sampled,
				       u64 period);

#endif
