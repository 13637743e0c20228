/* SPDX-License-Identifier: GPL-2.0 */
/*
 * measure/metric_scope.h: the metrics that a machine, or one kind of its cores, has the events for.
 */
#ifndef MEASURE_METRIC_SCOPE_H
#define MEASURE_METRIC_SCOPE_H

#include "event/event.h"
#include "metric/metric.h"

struct metric_scope {
	const struct machine *machine;
	const struct cluster *cluster; /* NULL for all at once, which takes events that all have */
	const char *mode; /* ":u" if the kernel's share may not be counted, else "" */
	bool whole_cpus; /* are measured, rather than threads */
	bool of_part; /* the machine's: software events too are counted only where the PMU is */
	struct metric_set *metrics;
	json_t *entries;
};

typedef VEC(struct metric_scope) metric_scope_vec;

/* The caller has filled in all up to @metrics. The scope must not move afterwards. */
void metric_scope_init(struct metric_scope *scope);
void metric_scope_free(struct metric_scope *scope);
/* The whole machine, then its part if it has one, and each of its clusters if it has several. */
metric_scope_vec metric_scopes_of(const struct machine *machine, const char *mode, bool whole_cpus);
void metric_scopes_free(metric_scope_vec *scopes);

/* An expr_lookup for every leaf but EXPR_NAME, whose context is a scope. */
double metric_scope_constant(void *context, const struct expr_node *leaf);
/* Whether a metric's "event" is a time that needs no counter, such as duration_time. */
bool metric_scope_is_time(const char *name);
/*
 * Appends the events behind a name in a metric, which all have one meaning. Returns false, having
 * appended none, unless the scope can count it everywhere.
 */
bool metric_scope_events(const struct metric_scope *scope, const char *name, event_vec *events);

#endif
