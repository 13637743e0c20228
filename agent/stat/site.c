// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "event/pmu.h"
#include "event/topology.h"
#include "source/source.h"
#include "stat/site.h"

bool site_is_time(const char *name)
{
	return !strcasecmp(name, "duration_time") || !strcasecmp(name, "user_time") ||
	       !strcasecmp(name, "system_time");
}

static bool parse_in_mode(const struct site *site, const char *name, event_vec *events)
{
	char *moded = mem_printf("%s%s", name, site->mode);
	struct error err;
	int ret = event_parse(site->machine, name, events, NULL, &err);

	if (!ret && *site->mode && !events->at->system && !events->at->exclude_user &&
	    !events->at->exclude_kernel) {
		event_vec_free(events);
		ret = event_parse(site->machine, moded, events, NULL, &err);
	}
	free(moded);
	return !ret;
}

/* For one cluster, a software event would bring in the time spent on the others. */
static bool keep_own(const struct site *site, event_vec *events)
{
	event_vec own = {};

	if (!site->cluster)
		return !event_is_of_core(site->machine, events->at) ||
		       events->len == site->machine->clusters.len;
	vec_for_each(event, events)
		if (event->pmu == site->cluster->pmu)
			vec_push(&own, event_copy(event));
	event_vec_free(events);
	*events = own;
	return own.len;
}

bool site_events(const struct site *site, const char *name, event_vec *events)
{
	event_vec found = {};
	bool usable = parse_in_mode(site, name, &found) && keep_own(site, &found);

	vec_for_each(event, &found)
		usable = usable && !strcmp(event->meaning, found.at->meaning) &&
			 (!site->machine->root || source_can_count(event));
	for (size_t i = 0; usable && i < found.len; i++)
		vec_push(events, event_copy(&found.at[i]));
	event_vec_free(&found);
	return usable;
}

static double count_sources(const struct site *site, const char *name)
{
	event_vec events = {};
	double count = 0;

	if (site_is_time(name))
		return 1;
	site_events(site, name, &events);
	vec_for_each(event, &events)
		count = event->system ? count + 1 : 1;
	event_vec_free(&events);
	return count;
}

static double constant(void *context, const struct expr_node *leaf)
{
	const struct site *site = context;

	switch (leaf->op) {
	case EXPR_HAS_EVENT:
		return count_sources(site, leaf->name) > 0;
	case EXPR_SOURCE_COUNT:
		return count_sources(site, leaf->name);
	case EXPR_CPUID:
		return topology_has_cpuid(topology_value(site->machine, "cpuid"), leaf->name);
	default:
		if (!strcmp(leaf->name, "target_cpu"))
			return site->whole_cpus;
		if (!strcmp(leaf->name, "core_wide"))
			return site->whole_cpus || topology_value(site->machine, "smt_on") == 0;
		return topology_value(site->machine, leaf->name);
	}
}

static void list_socs(const struct site *site, const json_t *wanted, char **socs)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(site->entries, i, entry) {
		const char *compat = entry_text(entry, "Compat");

		if (compat && !strcasecmp(entry_text(entry, "MetricName") ?: "",
					  entry_text(wanted, "MetricName")))
			text_append(socs, "%s%s", *socs ? " or " : ", on the SoC ", compat);
	}
}

static bool fits(void *context, const json_t *entry, struct error *why_not)
{
	const struct site *site = context;
	const struct machine *machine = site->machine;
	bool found = !entry_is_system(entry);
	char *socs = NULL;

	vec_for_each(pmu, &machine->other_pmus)
		found = found || pmu_fits_entry(machine, *pmu, entry);
	vec_for_each(cluster, &machine->clusters)
		found = found || pmu_fits_entry(machine, cluster->pmu, entry);
	if (found || !why_not)
		return found;
	list_socs(site, entry, &socs);
	error_describe(why_not, -ENODEV, "it needs the PMU %s%s",
		       entry_text(entry, "Unit") ?: "of its events", socs ?: "");
	free(socs);
	return false;
}

void site_init(struct site *site)
{
	const struct machine *machine = site->machine;
	json_t *system = catalog_system_entries(machine->catalog);

	site->entries = mem_check(json_array());
	vec_for_each(cluster, &machine->clusters)
		if (!site->cluster || cluster == site->cluster)
			json_array_extend(site->entries, (json_t *)catalog_entries(machine->catalog,
										   cluster->core));
	json_array_extend(site->entries, system);
	json_decref(system);
	site->metrics =
		metric_set_new(&(struct metric_host){ site->entries, fits, constant, site });
}

void site_free(struct site *site)
{
	metric_set_free(site->metrics);
	json_decref(site->entries);
}
