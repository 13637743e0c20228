/* SPDX-License-Identifier: GPL-2.0 */
/* metric/metric.h: metrics in perf's JSON form, tied to each other and to the events at hand. */
#ifndef METRIC_METRIC_H
#define METRIC_METRIC_H

#include <jansson.h>

#include "metric/expr.h"

#define METRIC_MAX_NESTING 32

/* What the metrics will be measured on. */
struct metric_host {
	/* The better definition of a name comes first. Entries that are no metric are ignored. */
	const json_t *entries;
	/*
	 * Whether an entry's Unit and Compat are met. Asked only of those with a wanted name.
	 * @why_not may be NULL.
	 */
	bool (*fits)(void *context, const json_t *entry, struct error *why_not);
	/* Gives every leaf but EXPR_NAME. EXPR_HAS_EVENT also decides which definition is taken. */
	expr_lookup *constant;
	void *context;
};

struct metric {
	const char *name;
	const json_t *entry;
	double scale;
	const char *unit;
	/* Each name once; also those of its threshold and of the metrics that it uses. */
	name_vec events;
	bool ungrouped; /* its MetricConstraint keeps its events from being scheduled together */
};

struct metric_set;

struct metric_set *metric_set_new(const struct metric_host *host);
void metric_set_free(struct metric_set *set);

/*
 * Appends the name of the metric that @word names, in any letter case, or else those of that
 * group's members, and says which it was. The error suggests a name.
 */
int metric_set_expand(const struct metric_set *set, const char *word, name_vec *names,
		      bool *is_group, struct error *err);
/* Appends every metric's name once. */
void metric_set_names(const struct metric_set *set, name_vec *names);
/* The first definition of @name that fits, whether or not it has its events, or NULL. */
const json_t *metric_definition(const struct metric_set *set, const char *name);

/*
 * Returns the first definition of @name that fits and has all its events. The error is -ENODEV if
 * there is none; any other is a fault of the definition, and names its file and column.
 */
struct metric *metric_bind(struct metric_set *set, const char *name, struct error *err);

typedef double metric_reader(void *context, const char *event);

/* Returns the value with its scale applied, or NaN. *@alarming tells if its threshold is passed. */
double metric_evaluate(struct metric *metric, metric_reader *read, void *context, bool *alarming);

/* Returns a leaf of the program below, for an event. */
typedef json_t *metric_leaf_maker(void *context, const char *event);

/*
 * The same calculation, for another program to do: a list of [OPERATION, ARGUMENT...] whose last
 * has the value. An argument is the index of an earlier one, but in ["number", VALUE].
 */
json_t *metric_program(struct metric *metric, metric_leaf_maker *make_leaf, void *context);

/* Checks an entry's MetricExpr, MetricThreshold or ScaleUnit, as far as that needs no host. */
int metric_check_field(const json_t *entry, const char *field, struct error *err);

#endif
