// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "event/pmu.h"
#include "event/topology.h"
#include "source/source.h"
#include "measure/metric_scope.h"

bool venue_is_time(const char *name)
{
	return !strcasecmp(name, "duration_time") || !strcasecmp(name, "user_time") ||
	       !strcasecmp(name, "system_time");
}

static bool parse_in_mode(const struct venue *venue, const char *name, event_vec *events)
{
	char *moded = mem_printf("%s%s", name, venue->mode);
	struct error err;
	int ret = event_parse(venue->machine, name, events, NULL, &err);

	if (!ret && *venue->mode && !events->at->system && !events->at->exclude_user &&
	    !events->at->exclude_kernel) {
		event_vec_free(events);
		ret = event_parse(venue->machine, moded, events, NULL, &err);
	}
	free(moded);
	return !ret;
}

static bool keep_everywhere(const struct venue *venue, event_vec *events)
{
	const struct machine *machine = venue->machine;

	if (event_is_of_core(machine, events->at))
		return events->len == machine->clusters.len &&
		       (venue->of_part || !machine->part.name);
	vec_for_each(event, events)
		if (venue->of_part && !event->system)
			event_keep_to_part(event, &machine->part);
	return true;
}

/* For one cluster, a software event would bring in the time spent on the others. */
static bool keep_own(const struct venue *venue, event_vec *events)
{
	event_vec own = {};

	if (!venue->cluster)
		return keep_everywhere(venue, events);
	vec_for_each(event, events)
		if (event->pmu == venue->cluster->pmu)
			vec_push(&own, event_copy(event));
	event_vec_free(events);
	*events = own;
	return own.len;
}

bool venue_events(const struct venue *venue, const char *name, event_vec *events)
{
	event_vec found = {};
	bool usable = parse_in_mode(venue, name, &found) && keep_own(venue, &found);

	vec_for_each(event, &found)
		usable = usable && !strcmp(event->meaning, found.at->meaning) &&
			 (!venue->machine->root || source_can_count(event));
	for (size_t i = 0; usable && i < found.len; i++)
		vec_push(events, event_copy(&found.at[i]));
	event_vec_free(&found);
	return usable;
}

static double count_sources(const struct venue *venue, const char *name)
{
	event_vec events = {};
	double count = 0;

	if (venue_is_time(name))
		return 1;
	venue_events(venue, name, &events);
	vec_for_each(event, &events)
		count = event->system ? count + 1 : 1;
	event_vec_free(&events);
	return count;
}

static double constant(void *context, const struct expr_node *leaf)
{
	const struct venue *venue = context;

	switch (leaf->op) {
	case EXPR_HAS_EVENT:
		return count_sources(venue, leaf->name) > 0;
	case EXPR_SOURCE_COUNT:
		return count_sources(venue, leaf->name);
	case EXPR_CPUID:
		return topology_has_cpuid(topology_value(venue->machine, "cpuid"), leaf->name);
	default:
		if (!strcmp(leaf->name, "target_cpu"))
			return venue->whole_cpus;
		if (!strcmp(leaf->name, "core_wide"))
			return venue->whole_cpus || topology_value(venue->machine, "smt_on") == 0;
		return topology_value(venue->machine, leaf->name);
	}
}

static void list_socs(const struct venue *venue, const json_t *wanted, char **socs)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(venue->entries, i, entry) {
		const char *compat = entry_text(entry, "Compat");

		if (compat && !strcasecmp(entry_text(entry, "MetricName") ?: "",
					  entry_text(wanted, "MetricName")))
			text_append(socs, "%s%s", *socs ? " or " : ", on the SoC ", compat);
	}
}

static bool fits(void *context, const json_t *entry, struct error *why_not)
{
	const struct venue *venue = context;
	const struct machine *machine = venue->machine;
	bool found = !entry_is_system(entry);
	char *socs = NULL;

	vec_for_each(pmu, &machine->other_pmus)
		found = found || pmu_fits_entry(machine, *pmu, entry);
	vec_for_each(cluster, &machine->clusters)
		found = found || pmu_fits_entry(machine, cluster->pmu, entry);
	if (found || !why_not)
		return found;
	list_socs(venue, entry, &socs);
	error_describe(why_not, -ENODEV, "it needs the PMU %s%s",
		       entry_text(entry, "Unit") ?: "of its events", socs ?: "");
	free(socs);
	return false;
}

void venue_init(struct venue *venue)
{
	const struct machine *machine = venue->machine;
	json_t *system = catalog_system_entries(machine->catalog);

	venue->entries = mem_check(json_array());
	vec_for_each(cluster, &machine->clusters)
		if (!venue->cluster || cluster == venue->cluster)
			json_array_extend(venue->entries, (json_t *)catalog_entries(
								  machine->catalog, cluster->core));
	json_array_extend(venue->entries, system);
	json_decref(system);
	venue->metrics =
		metric_set_new(&(struct metric_host){ venue->entries, fits, constant, venue });
}

void venue_free(struct venue *venue)
{
	metric_set_free(venue->metrics);
	json_decref(venue->entries);
}

venue_vec venues_of(const struct machine *machine, const char *mode, bool whole_cpus)
{
	struct venue whole = { .machine = machine, .mode = mode, .whole_cpus = whole_cpus };
	venue_vec venues = {};

	vec_push(&venues, whole);
	if (machine->part.name) {
		vec_push(&venues, whole);
		vec_last(&venues)->of_part = true;
	}
	for (size_t i = 0; machine->clusters.len > 1 && i < machine->clusters.len; i++) {
		vec_push(&venues, whole);
		vec_last(&venues)->cluster = &machine->clusters.at[i];
	}
	vec_for_each(venue, &venues)
		venue_init(venue);
	return venues;
}

void venues_free(venue_vec *venues)
{
	vec_for_each(venue, venues)
		venue_free(venue);
	vec_free(venues);
}
