// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "collect/collect_plan.h"

static int load_catalog(struct collect_plan *collect_plan, const struct settings *settings,
			struct warnings *notes, struct error *err)
{
	const char *usual = getenv("FIELDPROF_CATALOG");

	vec_for_each(entry, &settings->entries) {
		if (strcmp(entry->key, "catalog") != 0)
			continue;
		usual = NULL;
		if (catalog_add(&collect_plan->catalog, entry->value, notes, err))
			return error_prefix(err, "%s", entry->place);
	}
	return usual && *usual ? catalog_add(&collect_plan->catalog, usual, notes, err) : 0;
}

static int add_events(struct collect_plan *collect_plan, const struct settings *settings,
		      struct warnings *notes, struct error *err)
{
	vec_for_each(entry, &settings->entries)
		if (!strcmp(entry->key, "event") &&
		    event_parse(&collect_plan->machine, entry->value, &collect_plan->plan.events,
				notes, err))
			return error_prefix(err, "%s", entry->place);
	return 0;
}

/* Sharing counters would thin out the samples, so these take only what those leave. */
static int add_default_metrics(struct collect_plan *collect_plan, struct metric_plan *metrics,
			       struct error *err)
{
	const struct plan *plan = &collect_plan->plan;
	event_vec beside = {};
	int ret;

	vec_for_each(event, &plan->events)
		vec_push(&beside, event_copy(event));
	if (!plan->events.len)
		metric_scope_events(metrics->scopes.at, "cycles", &beside);
	vec_for_each(event, &plan->counted)
		vec_push(&beside, event_copy(event));
	ret = metric_plan_add_default(metrics, &beside, err);
	event_vec_free(&beside);
	return ret;
}

static int choose_metrics(struct collect_plan *collect_plan, const struct settings *settings,
			  struct metric_plan *metrics, struct warnings *notes, struct error *err)
{
	bool chosen = false;

	vec_for_each(entry, &settings->entries) {
		if (strcmp(entry->key, "metrics") != 0)
			continue;
		chosen = true;
		if (strcasecmp(entry->value, "none") != 0 &&
		    metric_plan_add(metrics, entry->value, notes, err))
			return error_prefix(err, "%s", entry->place);
	}
	return chosen ? 0 : add_default_metrics(collect_plan, metrics, err);
}

static int add_metrics(struct collect_plan *collect_plan, const struct settings *settings,
		       bool whole_cpus, struct warnings *notes, struct error *err)
{
	struct metric_plan *metrics = &collect_plan->metrics;
	int ret;

	metric_plan_init(metrics, &collect_plan->machine,
			 plan_may_count_kernel(&collect_plan->plan) ? "" : ":u", whole_cpus);
	ret = trigger_plan_load(&collect_plan->triggers, settings, metrics, &collect_plan->plan.counted, notes, err) ?:
		      choose_metrics(collect_plan, settings, metrics, notes, err);
	metric_plan_add_events(metrics, &collect_plan->plan.counted, false);
	return ret;
}

struct collect_plan *collect_plan_new(const struct settings *settings, const struct target *target,
				      struct warnings *notes, struct error *err)
{
	struct collect_plan *collect_plan = mem_new(struct collect_plan);

	collect_plan->plan = (struct plan){ .source = settings->source,
					    .period = settings->period,
					    .hz = settings->hz,
					    .stacks = settings->stacks,
					    .off_cpu = settings->off_cpu,
					    .traces = settings->off_cpu,
					    .args = settings->args };
	catalog_init(&collect_plan->catalog);
	if (load_catalog(collect_plan, settings, notes, err))
		goto free;
	machine_init(&collect_plan->machine, "", &collect_plan->catalog);
	if (target->whole_cpus)
		machine_find_part(&collect_plan->machine, target->some_cpus ? &target->cpus : NULL);
	if (add_events(collect_plan, settings, notes, err) ||
	    add_metrics(collect_plan, settings, target->whole_cpus, notes, err))
		goto free;
	return collect_plan;

free:
	collect_plan_free(collect_plan);
	return NULL;
}

void collect_plan_shed(struct collect_plan *collect_plan)
{
	if (collect_plan->triggers.metrics)
		return;
	metric_plan_free(&collect_plan->metrics);
	collect_plan->metrics = (struct metric_plan){};
	catalog_unload(&collect_plan->catalog);
}

void collect_plan_free(struct collect_plan *collect_plan)
{
	if (!collect_plan)
		return;
	trigger_plan_free(&collect_plan->triggers);
	event_vec_free(&collect_plan->plan.events);
	event_vec_free(&collect_plan->plan.counted);
	metric_plan_free(&collect_plan->metrics);
	machine_free(&collect_plan->machine);
	catalog_free(&collect_plan->catalog);
	free(collect_plan);
}
