/* SPDX-License-Identifier: GPL-2.0 */
/* measure/metric_scope.h: the metrics that a machine, or one kind of its cores, has the events for. */
#ifndef MEASURE_METRIC_SCOPE_H
#define MEASURE_METRIC_SCOPE_H

#include "event/event.h"
#include "metric/metric.h"

struct venue {
	const struct machine *machine;
	const struct cluster *cluster; /* NULL for all at once, which takes events that all have */
	const char *mode; /* ":u" if the kernel's share may not be counted, else "" */
	bool whole_cpus; /* are measured, rather than threads */
	bool of_part; /* the machine's: software events too are counted only where the PMU is */
	struct metric_set *metrics;
	json_t *entries;
};

typedef VEC(struct venue) venue_vec;

/* The caller has filled in all up to @metrics. The venue must not move afterwards. */
void venue_init(struct venue *venue);
void venue_free(struct venue *venue);
/* The whole machine, then its part if it has one, and each of its clusters if it has several. */
venue_vec venues_of(const struct machine *machine, const char *mode, bool whole_cpus);
void venues_free(venue_vec *venues);

/* Whether a metric's "event" is a time that needs no counter, such as duration_time. */
bool venue_is_time(const char *name);
/*
 * Appends the events behind a name in a metric, which all have one meaning. Returns false, having
 * appended none, unless the venue can count it everywhere.
 */
bool venue_events(const struct venue *venue, const char *name, event_vec *events);

#endif
