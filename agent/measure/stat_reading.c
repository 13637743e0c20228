// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "measure/stat_reading.h"

/* The counters of a running thread's several PMUs are read a moment apart. */
#define WHOLE_TIME_TOLERANCE 0.0005

struct filter {
	const char *meaning;
	const struct cluster *cluster; /* NULL for all */
	u32 group; /* 0 for all */
	int cpu;
};

/*
 * Counters that share one span of time: an event's copies in several groups, and its parts on the
 * PMUs between which a thread moves.
 */
struct pool {
	int cpu;
	const char *instance; /* of a system PMU */
	struct u128 count;
	double enabled_ns;
	double running_ns;
};

typedef VEC(struct pool) pool_vec;

static bool passes(const struct filter *filter, const struct event *event, int cpu)
{
	return !strcmp(event->meaning, filter->meaning) &&
	       (!filter->cluster || event->pmu == filter->cluster->pmu) &&
	       (!filter->group || event->group == filter->group) &&
	       (filter->cpu == READING_ALL_CPUS || cpu == filter->cpu);
}

static struct pool *pool_for(pool_vec *pools, const struct event *event, int cpu)
{
	const char *instance = event->system ? event->pmu : "";

	vec_for_each(pool, pools)
		if (pool->cpu == cpu && !strcmp(pool->instance, instance))
			return pool;
	vec_push(pools, (struct pool){ .cpu = cpu, .instance = instance });
	return vec_last(pools);
}

static void fill_pools(pool_vec *pools, const struct counts *counts, const struct filter *filter)
{
	vec_for_each(total, counts->totals) {
		const struct event *event = &counts->events->at[total->event];
		struct pool *pool;

		/* A thread that slept counted 0; a CPU that was offline counted nothing. */
		if (!passes(filter, event, total->cpu) ||
		    (!total->enabled_ns && total->cpu != FIELDPROF_ANY_CPU))
			continue;
		pool = pool_for(pools, event, total->cpu);
		u128_add(&pool->count, u128_from(total->count));
		pool->enabled_ns = MAX(pool->enabled_ns, (double)total->enabled_ns);
		pool->running_ns += (double)total->running_ns;
	}
}

static struct reading read_filtered(const struct counts *counts, const struct filter *filter)
{
	double enabled_ns = 0, running_ns = 0, unseen_ns = 0;
	struct reading reading = {};
	pool_vec pools = {};

	fill_pools(&pools, counts, filter);
	vec_for_each(pool, &pools) {
		bool whole = fabs(pool->running_ns - pool->enabled_ns) <=
			     pool->enabled_ns * WHOLE_TIME_TOLERANCE;

		u128_add(&reading.count, pool->count);
		reading.estimated |= !whole;
		enabled_ns += pool->enabled_ns;
		running_ns += whole ? pool->enabled_ns : MIN(pool->running_ns, pool->enabled_ns);
		if (whole || pool->running_ns > 0)
			reading.value += u128_to_double(pool->count) *
					 (whole ? 1 : pool->enabled_ns / pool->running_ns);
		else
			unseen_ns += pool->enabled_ns;
	}
	reading.present = pools.len;
	reading.running_percent = enabled_ns > 0  ? 100 * running_ns / enabled_ns :
				  reading.present ? 100 :
						    0;
	/* A CPU where it never got a counter is taken to be like the others. */
	if (unseen_ns > 0)
		reading.value *= enabled_ns / (enabled_ns - unseen_ns);
	if (reading.running_percent == 0)
		reading.value = NAN;
	vec_free(&pools);
	return reading;
}

struct reading reading_of_event(const struct counts *counts, const char *meaning, int cpu)
{
	return read_filtered(counts, &(struct filter){ .meaning = meaning, .cpu = cpu });
}

struct evaluation {
	const struct counts *counts;
	const struct planned_metric *planned;
	int cpu;
	struct reading result;
};

static double read_time(const struct counts *counts, const char *name)
{
	if (!strcasecmp(name, "duration_time"))
		return counts->duration_s;
	return strcasecmp(name, "user_time") ? counts->system_s : counts->user_s;
}

static double read_for_metric(void *context, const char *name)
{
	struct evaluation *evaluation = context;
	const struct planned_metric *planned = evaluation->planned;
	struct filter filter = { "", planned->cluster, planned->group, evaluation->cpu };
	struct reading reading, *result = &evaluation->result;

	if (metric_scope_is_time(name))
		return read_time(evaluation->counts, name);
	for (size_t i = 0; i < planned->meanings.len; i++)
		if (!strcasecmp(planned->metric->events.at[i], name))
			filter.meaning = planned->meanings.at[i];
	reading = read_filtered(evaluation->counts, &filter);
	if (!reading.present) {
		filter.group = 0;
		reading = read_filtered(evaluation->counts, &filter);
	}
	result->present &= reading.present;
	result->estimated |= reading.estimated;
	result->running_percent = MIN(result->running_percent, reading.running_percent);
	return reading.value;
}

struct reading reading_of_metric(const struct counts *counts, const struct planned_metric *planned,
				 int cpu)
{
	struct evaluation evaluation = {
		counts, planned, cpu, { .present = true, .running_percent = 100 }
	};
	bool alarming;
	double value = metric_evaluate(planned->metric, read_for_metric, &evaluation, &alarming);

	evaluation.result.value = value;
	evaluation.result.alarming = alarming;
	return evaluation.result;
}
