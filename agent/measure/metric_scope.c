// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "event/pmu.h"
#include "event/topology.h"
#include "source/source.h"
#include "measure/metric_scope.h"

bool metric_scope_is_time(const char *name)
{
	return !strcasecmp(name, "duration_time") || !strcasecmp(name, "user_time") ||
	       !strcasecmp(name, "system_time");
}

static bool parse_in_mode(const struct metric_scope *scope, const char *name, event_vec *events)
{
	char *moded = mem_printf("%s%s", name, scope->mode);
	struct error err;
	int ret = event_parse(scope->machine, name, events, NULL, &err);

	if (!ret && *scope->mode && !events->at->system && !events->at->exclude_user &&
	    !events->at->exclude_kernel) {
		event_vec_free(events);
		ret = event_parse(scope->machine, moded, events, NULL, &err);
	}
	free(moded);
	return !ret;
}

static bool keep_everywhere(const struct metric_scope *scope, event_vec *events)
{
	const struct machine *machine = scope->machine;

	if (event_is_of_core(machine, events->at))
		return events->len == machine->clusters.len &&
		       (scope->of_part || !machine->part.name);
	vec_for_each(event, events)
		if (scope->of_part && !event->system)
			event_keep_to_part(event, &machine->part);
	return true;
}

/* For one cluster, a software event would bring in the time spent on the others. */
static bool keep_own(const struct metric_scope *scope, event_vec *events)
{
	event_vec own = {};

	if (!scope->cluster)
		return keep_everywhere(scope, events);
	vec_for_each(event, events)
		if (event->pmu == scope->cluster->pmu)
			vec_push(&own, event_copy(event));
	event_vec_free(events);
	*events = own;
	return own.len;
}

bool metric_scope_events(const struct metric_scope *scope, const char *name, event_vec *events)
{
	event_vec found = {};
	bool usable = parse_in_mode(scope, name, &found) && keep_own(scope, &found);

	vec_for_each(event, &found)
		usable = usable && !strcmp(event->meaning, found.at->meaning) &&
			 (!scope->machine->root || source_can_count(event));
	for (size_t i = 0; usable && i < found.len; i++)
		vec_push(events, event_copy(&found.at[i]));
	event_vec_free(&found);
	return usable;
}

static double count_sources(const struct metric_scope *scope, const char *name)
{
	event_vec events = {};
	double count = 0;

	if (metric_scope_is_time(name))
		return 1;
	metric_scope_events(scope, name, &events);
	vec_for_each(event, &events)
		count = event->system ? count + 1 : 1;
	event_vec_free(&events);
	return count;
}

double metric_scope_constant(void *context, const struct expr_node *leaf)
{
	const struct metric_scope *scope = context;

	switch (leaf->op) {
	case EXPR_HAS_EVENT:
		return count_sources(scope, leaf->name) > 0;
	case EXPR_SOURCE_COUNT:
		return count_sources(scope, leaf->name);
	case EXPR_CPUID:
		return topology_has_cpuid(topology_value(scope->machine, "cpuid"), leaf->name);
	default:
		if (!strcmp(leaf->name, "target_cpu"))
			return scope->whole_cpus;
		if (!strcmp(leaf->name, "core_wide"))
			return scope->whole_cpus || topology_value(scope->machine, "smt_on") == 0;
		return topology_value(scope->machine, leaf->name);
	}
}

static void list_socs(const struct metric_scope *scope, const json_t *wanted, char **socs)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(scope->entries, i, entry) {
		const char *compat = entry_text(entry, "Compat");

		if (compat && !strcasecmp(entry_text(entry, "MetricName") ?: "",
					  entry_text(wanted, "MetricName")))
			text_append(socs, "%s%s", *socs ? " or " : ", on the SoC ", compat);
	}
}

static bool fits(void *context, const json_t *entry, struct error *why_not)
{
	const struct metric_scope *scope = context;
	const struct machine *machine = scope->machine;
	bool found = !entry_is_system(entry);
	char *socs = NULL;

	vec_for_each(pmu, &machine->other_pmus)
		found = found || pmu_fits_entry(machine, *pmu, entry);
	vec_for_each(cluster, &machine->clusters)
		found = found || pmu_fits_entry(machine, cluster->pmu, entry);
	if (found || !why_not)
		return found;
	list_socs(scope, entry, &socs);
	error_describe(why_not, -ENODEV, "it needs the PMU %s%s",
		       entry_text(entry, "Unit") ?: "of its events", socs ?: "");
	free(socs);
	return false;
}

void metric_scope_init(struct metric_scope *scope)
{
	const struct machine *machine = scope->machine;
	json_t *system = catalog_system_entries(machine->catalog);

	scope->entries = mem_check(json_array());
	vec_for_each(cluster, &machine->clusters)
		if (!scope->cluster || cluster == scope->cluster)
			json_array_extend(scope->entries, (json_t *)catalog_entries(
								  machine->catalog, cluster->core));
	json_array_extend(scope->entries, system);
	json_decref(system);
	scope->metrics = metric_set_new(
		&(struct metric_host){ scope->entries, fits, metric_scope_constant, scope });
}

void metric_scope_free(struct metric_scope *scope)
{
	metric_set_free(scope->metrics);
	json_decref(scope->entries);
}

metric_scope_vec metric_scopes_of(const struct machine *machine, const char *mode, bool whole_cpus)
{
	struct metric_scope whole = { .machine = machine, .mode = mode, .whole_cpus = whole_cpus };
	metric_scope_vec scopes = {};

	vec_push(&scopes, whole);
	if (machine->part.name) {
		vec_push(&scopes, whole);
		vec_last(&scopes)->of_part = true;
	}
	for (size_t i = 0; machine->clusters.len > 1 && i < machine->clusters.len; i++) {
		vec_push(&scopes, whole);
		vec_last(&scopes)->cluster = &machine->clusters.at[i];
	}
	vec_for_each(scope, &scopes)
		metric_scope_init(scope);
	return scopes;
}

void metric_scopes_free(metric_scope_vec *scopes)
{
	vec_for_each(scope, scopes)
		metric_scope_free(scope);
	vec_free(scopes);
}
