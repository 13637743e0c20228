// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "source/cpus.h"
#include "source/pmu_watch.h"

#define MIN_SPAN_NS (NS_PER_S / 2)

/* One event on one CPU. */
struct watched_counter {
	struct lane_key {
		u32 event;
		int cpu;
	} key;
	u64 period;
	u64 unsampled; /* counted at that period in checks that saw no sample */
	bool throttled;
	bool suspect; /* something was amiss at the last check */
};

struct verdict {
	enum symptom symptom;
	u32 event;
	int cpu;
};

typedef VEC(struct verdict) verdict_vec;

/* A new period takes over only after those in flight, so the longest is the one to count on. */
static void note_periods(struct watch *watch)
{
	for (size_t i = 0; i < watch->events->len; i++)
		watch->longest_period[i] =
			MAX(watch->longest_period[i], watch->events->at[i].period);
}

void watch_init(struct watch *watch, const struct machine *machine, const event_vec *events,
		u64 time_ns)
{
	*watch = (struct watch){ .machine = machine, .events = events, .before_ns = time_ns };
	watch->recheck_ns = U64_MAX;
	id_table_init(&watch->counters, sizeof(struct lane_key), sizeof(struct watched_counter));
}

void watch_free(struct watch *watch)
{
	id_table_free(&watch->counters);
	vec_free(&watch->before);
}

static enum symptom judge_cpu(struct watch *watch, const struct fieldprof_total *growth,
			      struct observation *seen)
{
	const struct event *event = &watch->events->at[growth->event];
	struct watched_counter *counter =
		id_table_entry(&watch->counters, &(struct lane_key){ growth->event, growth->cpu });
	bool was_suspect = counter->suspect;
	enum symptom symptom;

	seen->enabled_ns = growth->enabled_ns;
	seen->taken = watch->samples[(u32)growth->cpu % CPUSET_MAX] + growth->lost;
	/* perf_event_open starts the count towards a sample again when the period changes. */
	if (seen->taken || counter->period != event->period || watch->disturbed)
		counter->unsampled = 0;
	counter->period = event->period;
	/* The module then stretches the period, and does not say for how long. */
	counter->throttled |= growth->throttled > 0;
	if (!counter->throttled)
		seen->due =
			(counter->unsampled + seen->count) / watch->longest_period[growth->event];
	/* The kernel stops a counter that it throttles, and an idle CPU may leave it so. */
	seen->must_count &= !counter->throttled;
	if (!seen->taken && !watch->disturbed)
		counter->unsampled += seen->count;

	symptom = watch->disturbed ? SYMPTOM_NONE : symptom_of(seen);
	/* The kernel drops a sample that skids past an event's filter. */
	if (symptom == SYMPTOM_SHORT && (event->exclude_user || event->exclude_kernel))
		symptom = SYMPTOM_NONE;
	counter->suspect = symptom != SYMPTOM_NONE && symptom != SYMPTOM_HELD;
	if (!counter->suspect || was_suspect)
		return symptom;
	/* Once may be a stall, as of a virtual machine. */
	watch->recheck_ns = watch->before_ns + MIN_SPAN_NS;
	return SYMPTOM_NONE;
}

static enum symptom judge(struct watch *watch, const struct fieldprof_total *growth)
{
	const struct event *event = &watch->events->at[growth->event];
	struct observation seen = {
		.count = growth->count,
		.running_ns = growth->running_ns,
		.must_count = event_always_happens(event),
	};

	if (!event->period || event_trigger(event) != FIELDPROF_TRIGGER_PMU)
		return SYMPTOM_NONE;
	/* A task may end within its first period, or keep to another kind of core. */
	if (growth->cpu == FIELDPROF_ANY_CPU)
		return cpuset_count(&watch->excused) ? SYMPTOM_NONE : symptom_of(&seen);
	if (growth->cpu < 0 || growth->cpu >= CPUSET_MAX ||
	    cpuset_has(&watch->excused, growth->cpu))
		return SYMPTOM_NONE;
	return judge_cpu(watch, growth, &seen);
}

static enum symptom describe_worst(const struct watch *watch, const verdict_vec *verdicts,
				   struct error *fault)
{
	struct cpuset online = cpus_online(watch->machine), cpus = {};
	const struct verdict *worst = NULL;

	vec_for_each(verdict, verdicts)
		if ((verdict->cpu < 0 || cpuset_has(&online, verdict->cpu)) &&
		    (!worst || verdict->symptom > worst->symptom))
			worst = verdict;
	if (!worst)
		return SYMPTOM_NONE;
	vec_for_each(verdict, verdicts)
		if (verdict->cpu >= 0 && verdict->symptom == worst->symptom &&
		    !strcmp(watch->events->at[verdict->event].name,
			    watch->events->at[worst->event].name))
			cpuset_add(&cpus, verdict->cpu);
	cpuset_intersect(&cpus, &online);
	symptom_describe(worst->symptom, watch->machine, watch->events->at[worst->event].name,
			 worst->cpu < 0 ? NULL : &cpus, fault);
	return worst->symptom;
}

enum symptom watch_check(struct watch *watch, const total_vec *totals, u64 time_ns,
			 struct error *fault)
{
	verdict_vec verdicts = {};
	total_vec growth = {};
	enum symptom symptom;

	note_periods(watch);
	if (time_ns - watch->before_ns < MIN_SPAN_NS)
		return SYMPTOM_NONE;
	watch->before_ns = time_ns;
	/* A CPU that has just come online has been through no trial. */
	watch->recheck_ns = watch->disturbed ? time_ns + MIN_SPAN_NS : U64_MAX;
	totals_advance(&watch->before, totals, &growth);
	vec_for_each(total, &growth) {
		symptom = judge(watch, total);
		if (symptom)
			vec_push(&verdicts, (struct verdict){ symptom, total->event, total->cpu });
	}
	memset(watch->samples, 0, sizeof(watch->samples));
	watch->disturbed = false;

	symptom = verdicts.len ? describe_worst(watch, &verdicts, fault) : SYMPTOM_NONE;
	vec_free(&verdicts);
	vec_free(&growth);
	return symptom;
}
