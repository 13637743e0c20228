// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "collect/collect_plan.h"

static int load_catalog(struct agenda *agenda, const struct settings *settings,
			struct warnings *notes, struct error *err)
{
	const char *usual = getenv("FIELDPROF_CATALOG");

	vec_for_each(entry, &settings->entries) {
		if (strcmp(entry->key, "catalog") != 0)
			continue;
		usual = NULL;
		if (catalog_add(&agenda->catalog, entry->value, notes, err))
			return error_prefix(err, "%s", entry->place);
	}
	return usual && *usual ? catalog_add(&agenda->catalog, usual, notes, err) : 0;
}

static int add_events(struct agenda *agenda, const struct settings *settings,
		      struct warnings *notes, struct error *err)
{
	vec_for_each(entry, &settings->entries)
		if (!strcmp(entry->key, "event") &&
		    event_parse(&agenda->machine, entry->value, &agenda->plan.events, notes, err))
			return error_prefix(err, "%s", entry->place);
	return 0;
}

/* Sharing counters would thin out the samples, so these take only what those leave. */
static int add_default_metrics(struct agenda *agenda, struct gauges *gauges, struct error *err)
{
	event_vec cycles = {};
	int ret;

	if (agenda->plan.events.len)
		return gauges_add_default(gauges, &agenda->plan.events, err);
	venue_events(gauges->venues.at, "cycles", &cycles);
	ret = gauges_add_default(gauges, &cycles, err);
	event_vec_free(&cycles);
	return ret;
}

static int choose_metrics(struct agenda *agenda, const struct settings *settings,
			  struct gauges *gauges, struct warnings *notes, struct error *err)
{
	bool chosen = false;

	vec_for_each(entry, &settings->entries) {
		if (strcmp(entry->key, "metrics") != 0)
			continue;
		chosen = true;
		if (strcasecmp(entry->value, "none") != 0 &&
		    gauges_add(gauges, entry->value, notes, err))
			return error_prefix(err, "%s", entry->place);
	}
	return chosen ? 0 : add_default_metrics(agenda, gauges, err);
}

static int add_metrics(struct agenda *agenda, const struct settings *settings, bool whole_cpus,
		       struct warnings *notes, struct error *err)
{
	struct gauges *gauges = &agenda->gauges;
	int ret;

	gauges_init(gauges, &agenda->machine, plan_may_count_kernel(&agenda->plan) ? "" : ":u",
		    whole_cpus);
	ret = choose_metrics(agenda, settings, gauges, notes, err);
	gauges_plan(gauges, &agenda->plan.counted, false);
	return ret;
}

struct agenda *agenda_new(const struct settings *settings, const struct target *target,
			  struct warnings *notes, struct error *err)
{
	struct agenda *agenda = mem_new(struct agenda);

	agenda->plan = (struct plan){ .source = settings->source,
				      .period = settings->period,
				      .hz = settings->hz,
				      .stacks = settings->stacks };
	catalog_init(&agenda->catalog);
	if (load_catalog(agenda, settings, notes, err))
		goto free;
	machine_init(&agenda->machine, "", &agenda->catalog);
	if (target->whole_cpus)
		machine_find_part(&agenda->machine, target->some_cpus ? &target->cpus : NULL);
	if (add_events(agenda, settings, notes, err) ||
	    add_metrics(agenda, settings, target->whole_cpus, notes, err))
		goto free;
	return agenda;

free:
	agenda_free(agenda);
	return NULL;
}

void agenda_shed(struct agenda *agenda)
{
	gauges_free(&agenda->gauges);
	agenda->gauges = (struct gauges){};
	catalog_unload(&agenda->catalog);
}

void agenda_free(struct agenda *agenda)
{
	if (!agenda)
		return;
	event_vec_free(&agenda->plan.events);
	event_vec_free(&agenda->plan.counted);
	gauges_free(&agenda->gauges);
	machine_free(&agenda->machine);
	catalog_free(&agenda->catalog);
	free(agenda);
}
