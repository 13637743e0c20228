/* SPDX-License-Identifier: GPL-2.0 */
/* query/summary.h: what a set of windows adds up to, apart from its rows. */
#ifndef QUERY_SUMMARY_H
#define QUERY_SUMMARY_H

#include "base/cpuset.h"
#include "format/incidents.h"
#include "query/selection.h"
#include "query/thinning.h"
#include "query/truncation.h"
#include "query/wait_bounds.h"

/* Below this, an event is said to have shared its counter. */
#define WHOLE_TIME_PERCENT 99.5

/* The events that are added up as one: those with the same meaning. */
struct event_sum {
	struct window_event event; /* the first of them */
	u32 index; /* among the events, before summary_finish() takes some out */
	VEC(struct window_event) members; /* one for each PMU and kind of core */
	struct cpuset cpus; /* that have a total */
	bool partial; /* another event was counted on CPUs where this was not */
	bool is_wait; /* its counts are nanoseconds, its samples are waits, and its losses switches */
	char *title; /* set by summary_finish() */

	/* Of the selected rows. */
	struct u128 samples;
	struct u128 count;
	u64 min_period; /* 0 if some samples came with counts of their own */
	u64 max_period;
	struct thinning thinning;

	/* Of the selected windows. */
	struct u128 recorded;
	struct u128 lost;
	struct u128 throttled;
	struct u128 counted;
	struct u128 enabled_ns;
	struct u128 running_ns;
	struct u128 duration_ns; /* of those that have this event */
	struct u128 units; /* a counter's growth in them */
};

typedef VEC(struct event_sum) event_sum_vec;

struct counter_sum {
	u32 name;
	struct u128 growth;
};

struct summary {
	struct dict *dict;
	bool per_pmu; /* keeps each PMU's events apart */
	bool shows_callers; /* these two say which losses to tell of */
	bool shows_threads;
	event_sum_vec events;
	event_sum_vec unsampled; /* only counted; summary_finish() moves them here */
	VEC(struct counter_sum) counters;
	struct id_table origins;
	struct id_table facts; /* of struct property, each key and value once */
	struct truncation truncation;
	u64 windows;
	struct u128 duration_ns;
	struct coverage coverage;

	/* From query_read(). */
	incident_vec incidents; /* that are selected */
	name_vec paths; /* borrowed */
	bool is_of_marks; /* and of no other window */
	bool is_by_marks; /* so that each has all of its span */

	bool has_waits; /* as events */
	bool has_switches; /* some window was recorded with them */
	bool shows_waits; /* though they may not be events */
	bool lacks_delays; /* some window does not tell them from the sleeps before them */
	struct u128 dormant_ns; /* of selected rows that were left out as CONTEXT_DORMANT */
	struct wait_bounds bounds; /* of the last window */
};

void summary_init(struct summary *summary, struct dict *dict, bool per_pmu);
void summary_free(struct summary *summary);

/* Sets @sums to the index in summary->events of each of the window's events. */
void summary_add_window(struct summary *summary, const struct window *window,
			const struct dates *dates, u32 sums[WINDOW_MAX_EVENTS]);
/* Adds to the units of a window's @sums, once each, though several PMUs may share one. */
void summary_add_units(struct summary *summary, const u32 *sums, size_t count, u64 units);
void summary_add_row(struct summary *summary, u32 index, const struct row *row);
/* What a row of the last window adds to the squares of a struct sampled, apart from thinning. */
double summary_row_squares(const struct summary *summary, u32 index, const struct row *row);
void summary_finish(struct summary *summary);

/* The index of the event with that title, in any letter case; or -ENOENT. */
int summary_find_event(const struct summary *summary, const char *title, struct error *err);

/* Appends the distinct values of a property. */
void summary_facts(const struct summary *summary, const char *key, name_vec *values);

struct u128 summary_lost_switches(const struct summary *summary);

/* False if the event was enabled and never got a counter, so that its zeroes mean nothing. */
bool event_was_counted(const struct event_sum *sum);
/* What its counts must be multiplied by, to make up for lost samples. */
double event_loss_factor(const struct event_sum *sum);
/* The same, and for multiplexing. */
double event_extrapolation(const struct event_sum *sum);
/* Of the time that it was enabled. Negative if that is not known. */
double event_running_percent(const struct event_sum *sum);

#endif
