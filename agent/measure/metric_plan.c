// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "measure/metric_plan.h"

/* For a core that the catalogue does not know. */
#define USUAL_COUNTERS 4

void gauges_init(struct gauges *gauges, const struct machine *machine, const char *mode,
		 bool whole_cpus)
{
	*gauges = (struct gauges){ .machine = machine,
				   .venues = venues_of(machine, mode, whole_cpus) };
	vec_for_each(venue, &gauges->venues) {
		if (venue->cluster)
			vec_push(&gauges->menu.parts,
				 (struct metric_part){ venue->metrics,
						       venue->cluster->core ?
							       venue->cluster->core->name :
							       venue->cluster->pmu });
		else if (venue->of_part)
			vec_push(&gauges->menu.parts,
				 (struct metric_part){ venue->metrics, machine->part.name });
		else
			gauges->menu.whole = venue->metrics;
	}
}

static void truncate_list(struct gauges *gauges, size_t count)
{
	for (; gauges->list.len > count; gauges->list.len--) {
		event_vec_free(&vec_last(&gauges->list)->events);
		string_vec_free(&vec_last(&gauges->list)->meanings);
	}
	metric_menu_truncate(&gauges->menu, count);
}

void gauges_free(struct gauges *gauges)
{
	truncate_list(gauges, 0);
	vec_free(&gauges->list);
	metric_menu_free(&gauges->menu);
	venues_free(&gauges->venues);
}

static void add_gauge(struct gauges *gauges, const struct metric_choice *choice)
{
	const struct venue *venue = &gauges->venues.at[choice->part + 1];
	struct gauge gauge = { .title = choice->title,
			       .metric = choice->metric,
			       .cluster = venue->cluster };

	vec_for_each(name, &gauge.metric->events) {
		bool counted = !venue_is_time(*name) && venue_events(venue, *name, &gauge.events);

		vec_push(&gauge.meanings,
			 mem_strdup(counted ? vec_last(&gauge.events)->meaning : ""));
	}
	vec_push(&gauges->list, gauge);
}

int gauges_add(struct gauges *gauges, const char *list, struct warnings *warnings,
	       struct error *err)
{
	int ret = metric_choose(&gauges->menu, list, warnings, err);

	while (gauges->list.len < gauges->menu.chosen.len)
		add_gauge(gauges, &gauges->menu.chosen.at[gauges->list.len]);
	if (ret == -ENODEV)
		error_advise(err, "'fieldprof list metrics' marks what this board cannot count.");
	return ret;
}

static struct event *find_twin(const event_vec *events, const struct event *event)
{
	vec_for_each(old, events)
		if (!strcmp(old->pmu, event->pmu) && !strcmp(old->meaning, event->meaning) &&
		    cpuset_overlap(&old->cpus, &event->cpus))
			return old;
	return NULL;
}

/* @to borrows the names. */
static void unite(event_vec *to, const event_vec *from)
{
	vec_for_each(event, from)
		if (!find_twin(to, event))
			vec_push(to, *event);
}

static bool fit_cluster(const struct catalog *catalog, const struct cluster *cluster,
			const event_vec *events)
{
	json_int_t spare = json_integer_value(catalog_fact(catalog, cluster->core, "Counters")) ?:
				   USUAL_COUNTERS;
	bool cycles_are_free = json_is_true(catalog_fact(catalog, cluster->core, "CycleCounter"));

	vec_for_each(event, events) {
		if (event->pmu != cluster->pmu)
			continue;
		if (cycles_are_free && event_is_cycles(event))
			cycles_are_free = false;
		else
			spare--;
	}
	return spare >= 0;
}

bool events_fit(const struct machine *machine, const event_vec *some, const event_vec *more)
{
	event_vec all = {};
	bool fit = true;

	unite(&all, some);
	unite(&all, more);
	vec_for_each(cluster, &machine->clusters)
		fit &= fit_cluster(machine->catalog, cluster, &all);
	vec_free(&all);
	return fit;
}

static bool all_fit(const struct gauges *gauges, const event_vec *others)
{
	event_vec all = {};
	bool fit;

	vec_for_each(gauge, &gauges->list)
		unite(&all, &gauge->events);
	fit = events_fit(gauges->machine, &all, others);
	vec_free(&all);
	return fit;
}

int gauges_add_default(struct gauges *gauges, const event_vec *beside, struct error *err)
{
	name_vec names = {};
	bool is_group;
	int ret = metric_set_expand(gauges->menu.whole, "Default", &names, &is_group, err);

	for (size_t i = 0; !ret && i < names.len; i++) {
		size_t before = gauges->list.len;

		ret = gauges_add(gauges, names.at[i], NULL, err);
		if (ret == -ENODEV)
			ret = 0;
		if (!all_fit(gauges, beside))
			truncate_list(gauges, before);
	}
	vec_free(&names);
	return ret;
}

static bool wants_group(const struct machine *machine, const struct gauge *gauge)
{
	const char *first = NULL;
	bool several = false;

	vec_for_each(event, &gauge->events) {
		if (!event_is_of_core(machine, event))
			continue;
		first = first ?: event->meaning;
		several |= strcmp(first, event->meaning) != 0;
	}
	return several && !gauge->metric->ungrouped &&
	       events_fit(machine, &gauge->events, &(event_vec){});
}

static void list_members(const event_vec *events, u32 group, event_vec *members)
{
	members->len = 0;
	vec_for_each(event, events)
		if (event->group == group)
			vec_push(members, *event);
}

/* Joins the first group, from @group on, that has room. */
static void plan_group(const struct machine *machine, struct gauge *gauge, u32 group,
		       event_vec *events)
{
	event_vec members = {};

	for (;; group++) {
		list_members(events, group, &members);
		if (events_fit(machine, &members, &gauge->events))
			break;
	}
	gauge->group = group;
	vec_for_each(event, &gauge->events) {
		struct event *member = find_twin(events, event);

		if (!event_is_of_core(machine, event) || find_twin(&members, event))
			continue;
		if (!member || member->group) {
			vec_push(events, event_copy(event));
			member = vec_last(events);
		}
		member->group = group;
		member->weak_group = true;
		vec_push(&members, *member);
	}
	vec_free(&members);
}

void gauges_plan(struct gauges *gauges, event_vec *events, bool may_group)
{
	bool crowded = may_group && gauges->list.len && !all_fit(gauges, events);
	u32 first_group = 1;

	vec_for_each(event, events)
		first_group = MAX(first_group, event->group + 1);
	vec_for_each(gauge, &gauges->list)
		if (crowded && wants_group(gauges->machine, gauge))
			plan_group(gauges->machine, gauge, first_group, events);
	vec_for_each(gauge, &gauges->list)
		vec_for_each(event, &gauge->events)
			if (!find_twin(events, event))
				vec_push(events, event_copy(event));
}
