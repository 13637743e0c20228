/* SPDX-License-Identifier: GPL-2.0 */
/* measure/stat_reading.h: adds counters' totals up into an event's count or a metric's value. */
#ifndef MEASURE_STAT_READING_H
#define MEASURE_STAT_READING_H

#include "base/u128.h"
#include "source/source.h"
#include "measure/metric_plan.h"

#define READING_ALL_CPUS (-2)

/* What was counted in one span of time. */
struct counts {
	const event_vec *events;
	const total_vec *totals;
	double end_s; /* since the start */
	double duration_s;
	double user_s; /* these two are the command's, at its end; else NaN */
	double system_s;
	const struct scope *scope;
};

struct reading {
	double value; /* NaN if it was not counted; an event's is not scaled */
	struct u128 count; /* an event's exact value, unless it is estimated */
	bool present; /* on the CPU that was asked for */
	bool estimated; /* extrapolated from part of the time */
	bool alarming; /* a metric's threshold is passed */
	double running_percent;
};

struct reading reading_of_event(const struct counts *counts, const char *meaning, int cpu);
struct reading reading_of_metric(const struct counts *counts, const struct planned_metric *planned,
				 int cpu);

#endif
