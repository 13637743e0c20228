/* SPDX-License-Identifier: GPL-2.0 */
/*
 * source/pmu_watch.h: notices a PMU's faults in a running capture.
 *
 * It works from the totals that a flush brings anyway, and from the size of each batch. So it costs
 * nothing for a sample and never wakes a sound board, but cannot tell events' samples apart.
 */
#ifndef SOURCE_PMU_WATCH_H
#define SOURCE_PMU_WATCH_H

#include "base/id_table.h"
#include "source/pmu_symptom.h"

struct watch {
	const struct machine *machine;
	const event_vec *events;
	struct cpuset excused; /* CPUs whose faults are known already */
	u64 recheck_ns; /* when a suspicion wants the next check; U64_MAX if there is none */

	u64 longest_period[FIELDPROF_MAX_EVENTS];
	struct id_table counters;
	total_vec before;
	u64 before_ns;
	bool disturbed;
	u32 samples[CPUSET_MAX]; /* since @before_ns */
};

/* Borrows both. The capture starts at @time_ns. */
void watch_init(struct watch *watch, const struct machine *machine, const event_vec *events,
		u64 time_ns);
void watch_free(struct watch *watch);

static inline void watch_add_batch(struct watch *watch, int cpu, u32 samples)
{
	watch->samples[(u32)cpu % CPUSET_MAX] += samples;
}

/* Counters have been started afresh, so the next check proves nothing. */
static inline void watch_disturb(struct watch *watch)
{
	watch->disturbed = true;
}

/*
 * Returns the worst symptom since the last check that was at least half a second ago, and describes
 * it in @fault. Samples must be missing twice in a row. A fault that lasts is returned each time.
 *
 * Context: straight after a flush, and before any change of period.
 */
enum symptom watch_check(struct watch *watch, const total_vec *totals, u64 time_ns,
			 struct error *fault);

#endif
