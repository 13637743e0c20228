// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "measure/simplify_events.h"

static bool has_repeat(const event_vec *events, const struct event *event)
{
	vec_for_each(other, events)
		if (!strcmp(other->meaning, event->meaning) && other->type == event->type &&
		    cpuset_overlap(&other->cpus, &event->cpus))
			return true;
	return false;
}

void simplify_repeats(event_vec *events)
{
	event_vec kept = {};

	vec_for_each(event, events)
		if (!has_repeat(&kept, event))
			vec_push(&kept, event_copy(event));
	event_vec_free(events);
	*events = kept;
}

void simplify_groups(event_vec *events)
{
	vec_for_each(event, events)
		if (!event->one_sample)
			event->group = 0;
	simplify_repeats(events);
}

/* A raw code means something else on each kind of core, so its counts must stay apart. */
static bool are_twins(const struct event *a, const struct event *b)
{
	return a->type == b->type && !memcmp(a->config, b->config, sizeof(a->config)) &&
	       !strcmp(a->meaning, b->meaning) && !strcmp(a->pmu, b->pmu);
}

static struct cpuset cpus_of_twins(const event_vec *events, const struct event *event)
{
	struct cpuset cpus = {};

	vec_for_each(other, events)
		if (are_twins(event, other))
			for_each_cpu(cpu, &other->cpus)
				cpuset_add(&cpus, cpu);
	return cpus;
}

static bool twins_cover_pmu(const struct machine *machine, const event_vec *events,
			    const struct event *event)
{
	struct cpuset cpus = cpus_of_twins(events, event);
	bool everywhere = !event_is_of_core(machine, event);

	vec_for_each(cluster, &machine->clusters)
		if ((everywhere || !strcmp(cluster->pmu, event->pmu)) &&
		    !cpuset_overlap(&cluster->cpus, &cpus))
			return false;
	return true;
}

const struct event *simplify_confined(const struct machine *machine, event_vec *events)
{
	vec_for_each(event, events)
		if (event->confined && !twins_cover_pmu(machine, events, event))
			return event;

	vec_for_each(event, events) {
		if (event->confined)
			event->cpus = cpus_of_twins(events, event);
		event->confined = false;
	}
	simplify_repeats(events);
	return NULL;
}
