/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_samples.h: turns what perf_event_open writes into the module's records. */
#ifndef SOURCE_PERF_SAMPLES_H
#define SOURCE_PERF_SAMPLES_H

#include "base/id_table.h"
#include "source/perf_naming.h"
#include "source/perf_set.h"
#include "source/source.h"

/* PERF_FORMAT_LOST, which Linux has from 6.0 and older toolchains do not name. */
#define FORMAT_LOST (1 << 4)

/* The reader of one lane's ring. */
struct perf_samples {
	const struct source_config *config;
	struct perf_naming *naming; /* or NULL */
	const struct perf_event_attr *attr;
	u32 event;
	u32 group_events; /* a bit for each event whose counts the samples carry */
	bool pid_0_is_idle; /* and not a task outside our PID namespace */
	bool is_filtered; /* the owner sets this, to drop the samples of tasks outside the scope */

	struct perf_origin last; /* of the last sample, even if that was dropped */
	struct fieldprof_task named; /* by the last sample of this batch */
	u64 count; /* the sum of the periods of the samples that were handed over */
	u64 lost; /* besides those that a reading with FORMAT_LOST tells of */
	u64 throttled;
	u64 gaps; /* times that the ring overflowed */
	struct id_table baselines; /* each descriptor's counts at its last sample */
};

/* Makes @attr ask for the samples that are understood here. */
void perf_samples_ask(struct perf_event_attr *attr, const struct event *event);

/* Borrows all three. */
void perf_samples_init(struct perf_samples *samples, const struct source_config *config,
		       struct perf_naming *naming, u32 event, const struct perf_event_attr *attr);
void perf_samples_free(struct perf_samples *samples);
/* Hands what the lane's ring holds to the config's take_samples(). */
void perf_samples_drain(struct perf_samples *samples, struct perf_lane *lane);
/* Must follow opening the lane afresh. The sums stay. */
void perf_samples_restart(struct perf_samples *samples);

#endif
