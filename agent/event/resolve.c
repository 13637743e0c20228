// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/name_guess.h"
#include "event/generic.h"
#include "event/pmu.h"
#include "event/lookup.h"

/* In a group it has a copy for each cluster's leader. */
static int add_software(const struct event_lookup *lookup, const struct generic_event *generic,
			event_vec *events)
{
	const struct machine *machine = lookup->machine;
	size_t copies = lookup->spelling->group ? machine->clusters.len : 1;

	for (size_t i = 0; i < copies; i++) {
		struct event event = {
			.meaning = event_meaning(generic->name, lookup->spelling),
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
		event_lookup_finish(lookup, &event, events);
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

static int unknown_event(const struct event_lookup *lookup, struct error *err)
{
	const char *name = lookup->head ?: lookup->spelling->name;
	const struct core *owner = catalog_core_of(lookup->machine->catalog, name);
	struct guess guess = { .wanted = name };

	if (owner)
		error_describe(err, -ENOENT,
			       "event '%s' belongs to another kind of core, such as the %s", name,
			       entry_text(owner->facts, "Title") ?: owner->name);
	else
		error_describe(err, -ENOENT, "unknown event%s '%s'",
			       lookup->spelling->has_terms && !lookup->pmu ? " or PMU" : "", name);
	if (!strcasecmp(name, "blocked") || !strcasecmp(name, "runnable"))
		return error_advise(err, "Waits are timed with --off-cpu, not with -e.");
	offer_names(lookup->machine, &guess);
	if (*guess.best && strcasecmp(guess.best, name) != 0)
		return error_advise(err, "Did you mean %s?", guess.best);
	return error_advise(
		err,
		"'fieldprof list' shows this machine's events; a raw code such as r0c works too.");
}

static int resolve(const struct event_lookup *lookup, event_vec *events, struct warnings *warnings,
		   struct error *err)
{
	struct generic_event generic;
	u64 code;
	int ret;

	if (!lookup->pmu && !lookup->terms && generic_find(lookup->head, &generic) &&
	    generic.type == PERF_TYPE_SOFTWARE)
		return add_software(lookup, &generic, events);
	/* The i.MX 8M's DDR controller has an event "read", which is not the raw code 0xead. */
	if (!lookup->pmu && parse_raw_code(lookup->head, &code) &&
	    !strpbrk(lookup->head, "0123456789") && !event_lookup_other_pmus(lookup, events, err))
		return 0;
	ret = event_lookup_cores(lookup, events, warnings, err);
	if (ret == -ENODEV) {
		error_advise(err, "'fieldprof list' marks what this board cannot count.");
		return error_prefix(err, "cannot count %s", lookup->spelling->name);
	}
	if (ret == -ENOENT)
		ret = event_lookup_other_pmus(lookup, events, err);
	return ret == -ENOENT && warnings ? unknown_event(lookup, err) : ret;
}

int event_resolve(const struct machine *machine, const struct spelling *spelling, event_vec *events,
		  struct warnings *warnings, struct error *err)
{
	struct event_lookup lookup = { .machine = machine,
				       .spelling = spelling,
				       .period = spelling->period };
	int ret = event_lookup_sort_parts(&lookup, err) ?: resolve(&lookup, events, warnings, err);

	free(lookup.terms);
	return ret;
}
