/* SPDX-License-Identifier: GPL-2.0 */
/* stat/site.h: the metrics that a machine, or one kind of its cores, has the events for. */
#ifndef STAT_SITE_H
#define STAT_SITE_H

#include "event/event.h"
#include "metric/metric.h"

struct site {
	const struct machine *machine;
	const struct cluster *cluster; /* NULL for all at once, which takes events that all have */
	const char *mode; /* ":u" if the kernel's share may not be counted, else "" */
	bool whole_cpus; /* are measured, rather than threads */
	struct metric_set *metrics;
	json_t *entries;
};

/* The caller has filled in all up to @metrics. The site must not move afterwards. */
void site_init(struct site *site);
void site_free(struct site *site);

/* Whether a metric's "event" is a time that needs no counter, such as duration_time. */
bool site_is_time(const char *name);
/*
 * Appends the events behind a name in a metric, which all have one meaning. Returns false, having
 * appended none, unless the site can count it everywhere.
 */
bool site_events(const struct site *site, const char *name, event_vec *events);

#endif
