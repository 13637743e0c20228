// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/guess.h"
#include "event/generic.h"
#include "event/pmu.h"
#include "event/lookup.h"

/* In a group it has a copy for each cluster's leader. */
static int add_software(const struct query *query, const struct generic_event *generic,
			event_vec *events)
{
	const struct machine *machine = query->machine;
	size_t copies = query->spelling->group ? machine->clusters.len : 1;

	for (size_t i = 0; i < copies; i++) {
		struct event event = {
			.meaning = event_meaning(generic->name, query->spelling),
			.pmu = "software",
			.core = "",
			.type = generic->type,
			.config = { generic->config },
			.cpus = copies > 1 ? machine->clusters.at[i].cpus : machine->cpus,
			.confined = copies > 1,
			.scale = 1,
		};

		if (strstr(generic->name, "-clock"))
			snprintf(event.unit, sizeof(event.unit), "ns");
		query_finish(query, &event, events);
	}
	return 0;
}

static void offer_entries(const json_t *entries, struct guess *guess)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (entry_text(entry, "EventName"))
			guess_offer(guess, entry_text(entry, "EventName"));
}

static void offer_names(const struct machine *machine, struct guess *guess)
{
	json_t *system = catalog_system_entries(machine->catalog);
	string_vec names = {};

	generic_list(&names);
	vec_for_each(pmu, &machine->other_pmus)
		pmu_list_names(machine, *pmu, &names);
	vec_for_each(name, &names)
		guess_offer(guess, *name);
	string_vec_free(&names);
	vec_for_each(cluster, &machine->clusters)
		offer_entries(catalog_entries(machine->catalog, cluster->core), guess);
	offer_entries(system, guess);
	json_decref(system);
}

static int unknown_event(const struct query *query, struct error *err)
{
	const char *name = query->head ?: query->spelling->name;
	const struct core *owner = catalog_core_of(query->machine->catalog, name);
	struct guess guess = { .wanted = name };

	if (owner)
		error_describe(err, -ENOENT,
			       "event '%s' belongs to another kind of core, such as the %s", name,
			       entry_text(owner->facts, "Title") ?: owner->name);
	else
		error_describe(err, -ENOENT, "unknown event%s '%s'",
			       query->spelling->has_terms && !query->pmu ? " or PMU" : "", name);
	offer_names(query->machine, &guess);
	if (*guess.best && strcasecmp(guess.best, name) != 0)
		return error_advise(err, "Did you mean %s?", guess.best);
	return error_advise(
		err,
		"'fieldprof list' shows this machine's events; a raw code such as r0c works too.");
}

static int resolve(const struct query *query, event_vec *events, struct warnings *warnings,
		   struct error *err)
{
	struct generic_event generic;
	u64 code;
	int ret;

	if (!query->pmu && !query->terms && generic_find(query->head, &generic) &&
	    generic.type == PERF_TYPE_SOFTWARE)
		return add_software(query, &generic, events);
	/* The i.MX 8M's DDR controller has an event "read", which is not the raw code 0xead. */
	if (!query->pmu && parse_raw_code(query->head, &code) &&
	    !strpbrk(query->head, "0123456789") && !query_other_pmus(query, events, err))
		return 0;
	ret = query_cores(query, events, warnings, err);
	if (ret == -ENODEV) {
		error_advise(err, "'fieldprof list' marks what this board cannot count.");
		return error_prefix(err, "cannot count %s", query->spelling->name);
	}
	if (ret == -ENOENT)
		ret = query_other_pmus(query, events, err);
	return ret == -ENOENT && warnings ? unknown_event(query, err) : ret;
}

int event_resolve(const struct machine *machine, const struct spelling *spelling, event_vec *events,
		  struct warnings *warnings, struct error *err)
{
	struct query query = { .machine = machine,
			       .spelling = spelling,
			       .period = spelling->period };
	int ret = query_sort_parts(&query, err) ?: resolve(&query, events, warnings, err);

	free(query.terms);
	return ret;
}
