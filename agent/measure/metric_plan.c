// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "measure/metric_plan.h"

/* For a core that the catalogue does not know. */
#define USUAL_COUNTERS 4

void metric_plan_init(struct metric_plan *metrics, const struct machine *machine, const char *mode,
		      bool whole_cpus)
{
	*metrics = (struct metric_plan){ .machine = machine,
					 .scopes = metric_scopes_of(machine, mode, whole_cpus) };
	vec_for_each(scope, &metrics->scopes) {
		if (scope->cluster)
			vec_push(&metrics->menu.parts,
				 (struct metric_part){ scope->metrics,
						       scope->cluster->core ?
							       scope->cluster->core->name :
							       scope->cluster->pmu });
		else if (scope->of_part)
			vec_push(&metrics->menu.parts,
				 (struct metric_part){ scope->metrics, machine->part.name });
		else
			metrics->menu.whole = scope->metrics;
	}
}

static void truncate_list(struct metric_plan *metrics, size_t count)
{
	for (; metrics->list.len > count; metrics->list.len--) {
		event_vec_free(&vec_last(&metrics->list)->events);
		string_vec_free(&vec_last(&metrics->list)->meanings);
	}
	metric_menu_truncate(&metrics->menu, count);
}

void metric_plan_free(struct metric_plan *metrics)
{
	truncate_list(metrics, 0);
	vec_free(&metrics->list);
	metric_menu_free(&metrics->menu);
	metric_scopes_free(&metrics->scopes);
}

static void plan_metric(struct metric_plan *metrics, const struct metric_choice *choice)
{
	const struct metric_scope *scope = &metrics->scopes.at[choice->part + 1];
	struct planned_metric planned = { .title = choice->title,
					  .metric = choice->metric,
					  .cluster = scope->cluster };

	vec_for_each(name, &planned.metric->events) {
		bool counted = !metric_scope_is_time(*name) &&
			       metric_scope_events(scope, *name, &planned.events);

		vec_push(&planned.meanings,
			 mem_strdup(counted ? vec_last(&planned.events)->meaning : ""));
	}
	vec_push(&metrics->list, planned);
}

int metric_plan_add(struct metric_plan *metrics, const char *list, struct warnings *warnings,
		    struct error *err)
{
	int ret = metric_choose(&metrics->menu, list, warnings, err);

	while (metrics->list.len < metrics->menu.chosen.len)
		plan_metric(metrics, &metrics->menu.chosen.at[metrics->list.len]);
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

static bool all_fit(const struct metric_plan *metrics, const event_vec *others)
{
	event_vec all = {};
	bool fit;

	vec_for_each(planned, &metrics->list)
		unite(&all, &planned->events);
	fit = events_fit(metrics->machine, &all, others);
	vec_free(&all);
	return fit;
}

int metric_plan_add_default(struct metric_plan *metrics, const event_vec *beside, struct error *err)
{
	name_vec names = {};
	bool is_group;
	int ret = metric_set_expand(metrics->menu.whole, "Default", &names, &is_group, err);

	for (size_t i = 0; !ret && i < names.len; i++) {
		size_t before = metrics->list.len;

		ret = metric_plan_add(metrics, names.at[i], NULL, err);
		if (ret == -ENODEV)
			ret = 0;
		if (!all_fit(metrics, beside))
			truncate_list(metrics, before);
	}
	vec_free(&names);
	return ret;
}

static bool wants_group(const struct machine *machine, const struct planned_metric *planned)
{
	const char *first = NULL;
	bool several = false;

	vec_for_each(event, &planned->events) {
		if (!event_is_of_core(machine, event))
			continue;
		first = first ?: event->meaning;
		several |= strcmp(first, event->meaning) != 0;
	}
	return several && !planned->metric->ungrouped &&
	       events_fit(machine, &planned->events, &(event_vec){});
}

static void list_members(const event_vec *events, u32 group, event_vec *members)
{
	members->len = 0;
	vec_for_each(event, events)
		if (event->group == group)
			vec_push(members, *event);
}

/* Joins the first group, from @group on, that has room. */
static void plan_group(const struct machine *machine, struct planned_metric *planned, u32 group,
		       event_vec *events)
{
	event_vec members = {};

	for (;; group++) {
		list_members(events, group, &members);
		if (events_fit(machine, &members, &planned->events))
			break;
	}
	planned->group = group;
	vec_for_each(event, &planned->events) {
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

void metric_plan_add_events(struct metric_plan *metrics, event_vec *events, bool may_group)
{
	bool crowded = may_group && metrics->list.len && !all_fit(metrics, events);
	u32 first_group = 1;

	vec_for_each(event, events)
		first_group = MAX(first_group, event->group + 1);
	vec_for_each(planned, &metrics->list)
		if (crowded && wants_group(metrics->machine, planned))
			plan_group(metrics->machine, planned, first_group, events);
	vec_for_each(planned, &metrics->list)
		vec_for_each(event, &planned->events)
			if (!find_twin(events, event))
				vec_push(events, event_copy(event));
}
