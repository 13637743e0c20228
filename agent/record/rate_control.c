// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "record/rate_control.h"

/* Each period makes rows of its own in the file, so a small error is left alone. */
#define TOLERANCE 1.1
#define COARSE_TOLERANCE 1.5
#define MIN_RUNNING_NS (2 * NS_PER_MS)
#define MIN_SAMPLES_DUE 32
/* Only a pause is a hundred times quieter for a moment, and a burst follows it. */
#define MAX_FALL 8
/* Cycles stop in idle. Following them down would keep an idle board busy sampling itself. */
#define MAX_CYCLES_FALL 16

static u64 power_of_two_near(double period, u64 least)
{
	u64 power = 1;

	while (power < least || (double)power * M_SQRT2 < period)
		power *= 2;
	return MIN(power, FIELDPROF_MAX_PERIOD);
}

static u64 wanted_period(struct rate_control *control, const struct event *event, u32 index,
			 double per_second)
{
	double period = per_second / control->hz;
	double tolerance = control->coarse ? COARSE_TOLERANCE : TOLERANCE;
	u64 least = MAX(fieldprof_min_period(event_trigger(event)), event->period / MAX_FALL);

	control->longest_period[index] = MAX(control->longest_period[index], event->period);
	if (event_is_cycles(event))
		least = MAX(least, control->longest_period[index] / MAX_CYCLES_FALL);
	period = MIN(MAX(period, (double)least), FIELDPROF_MAX_PERIOD);

	if (period < (double)event->period * tolerance &&
	    period * tolerance > (double)event->period)
		return event->period;
	return control->coarse ? power_of_two_near(period, least) : (u64)(period + 0.5);
}

static u64 longest_running_ns(const total_vec *totals)
{
	u64 longest = 0;

	vec_for_each(total, totals)
		longest = MAX(longest, total->running_ns);
	return longest;
}

/* Counts that come from samples are too coarse for the tolerance until enough of those were due. */
static bool is_too_early(const struct rate_control *control, const struct source *source,
			 const total_vec *totals, u64 time_ns)
{
	if (time_ns - control->before_ns < MIN_RUNNING_NS)
		return true;
	return source->counts_by_samples &&
	       longest_running_ns(totals) - longest_running_ns(&control->before) <
		       MIN_SAMPLES_DUE * NS_PER_S / control->hz;
}

bool rate_control_adjust(struct rate_control *control, struct source *source, event_vec *events,
			 const total_vec *totals, u64 time_ns)
{
	total_vec growth = {};
	bool changed = false;

	if (is_too_early(control, source, totals, time_ns))
		return false;
	control->before_ns = time_ns;
	totals_advance(&control->before, totals, &growth);

	for (u32 i = 0; i < events->len; i++) {
		struct event *event = &events->at[i];
		double busiest = -1;
		u64 period;

		vec_for_each(total, &growth)
			if (total->event == i && total->running_ns >= MIN_RUNNING_NS)
				busiest = MAX(busiest, total_per_second(total));
		if (!event->paced || event_trigger(event) == FIELDPROF_TRIGGER_TIMER || busiest < 0)
			continue;

		period = wanted_period(control, event, i, busiest);
		if (period != event->period && source->ops->set_period(source, i, period)) {
			event->period = period;
			changed = true;
		}
	}
	vec_free(&growth);
	return changed;
}

void rate_control_free(struct rate_control *control)
{
	vec_free(&control->before);
}
