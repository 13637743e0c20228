/* SPDX-License-Identifier: GPL-2.0 */
/*
 * measure/metric_plan.h: metrics to be measured on this machine, and the events that they add to a
 * plan.
 */
#ifndef MEASURE_METRIC_PLAN_H
#define MEASURE_METRIC_PLAN_H

#include "metric/choice.h"
#include "measure/metric_scope.h"

struct planned_metric {
	const char *title;
	struct metric *metric;
	const struct cluster *cluster; /* NULL for all */
	event_vec events; /* all that it needs */
	string_vec meanings; /* of each of the metric's events; empty for a time */
	u32 group; /* that has its own copies of the core's events, or 0 */
};

struct metric_plan {
	const struct machine *machine;
	metric_scope_vec scopes;
	struct metric_menu menu;
	VEC(struct planned_metric) list;
};

/* The last two arguments are as in struct metric_scope. */
void metric_plan_init(struct metric_plan *metrics, const struct machine *machine, const char *mode,
		      bool whole_cpus);
/* Also takes a zeroed one. */
void metric_plan_free(struct metric_plan *metrics);

/* Takes metrics and groups, with commas between. */
int metric_plan_add(struct metric_plan *metrics, const char *list, struct warnings *warnings,
		    struct error *err);
/* Takes as many of the group Default as the core's counters hold at once, @beside those. */
int metric_plan_add_default(struct metric_plan *metrics, const event_vec *beside,
			    struct error *err);

/* Whether the cores have counters for both at once. */
bool events_fit(const struct machine *machine, const event_vec *some, const event_vec *more);

/*
 * Appends what @events lacks. With @may_group, and more events than counters, it puts each
 * metric's events in a weak group where they fit, so that they are counted over the same time.
 */
void metric_plan_add_events(struct metric_plan *metrics, event_vec *events, bool may_group);

#endif
