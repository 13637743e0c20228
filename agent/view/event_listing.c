// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "event/generic.h"
#include "event/pmu.h"
#include "view/event_listing.h"
#include "source/source.h"
#include "measure/metric_scope.h"

static void set(struct listing_item *item, enum item_field field, const char *text)
{
	char *line = mem_strdup(text ?: "");

	for (char *at = line; (at = strpbrk(at, "\t\r\n"));)
		*at = ' ';
	free(item->fields[field]);
	item->fields[field] = *line ? text_printable(line) : NULL;
	free(line);
}

static void item_free(struct listing_item *item)
{
	array_for_each(field, item->fields)
		free(*field);
}

static bool has_word(const struct listing_item *item, const char *word)
{
	static const enum item_field searched[] = { ITEM_NAME, ITEM_ALIASES, ITEM_GROUPS,
						    ITEM_DESCRIPTION };

	array_for_each(field, searched)
		if (strcasestr(item->fields[*field] ?: "", word))
			return true;
	return false;
}

/* Takes the item over. Returns where it is until the next is added, or NULL if it is not wanted. */
static struct listing_item *add(struct listing *listing, struct listing_item item)
{
	vec_for_each(word, &listing->words) {
		if (!has_word(&item, *word)) {
			item_free(&item);
			return NULL;
		}
	}
	vec_push(&listing->items, item);
	return vec_last(&listing->items);
}

static struct listing_item new_item(const char *kind, const char *source, const char *name)
{
	struct listing_item item = {};

	set(&item, ITEM_KIND, kind);
	set(&item, ITEM_SOURCE, source);
	set(&item, ITEM_NAME, name);
	return item;
}

static char *join_aliases(const json_t *entry)
{
	const json_t *aliases = json_object_get(entry, "Aliases"), *alias;
	char *text = NULL;
	size_t i;

	json_array_foreach(aliases, i, alias)
		if (strcasecmp(json_string_value(alias), entry_name(entry)) != 0)
			text_append(&text, "%s%s", text ? ";" : "", json_string_value(alias));
	return text;
}

static struct listing_item entry_item(const json_t *entry, const char *source)
{
	const char *kind = entry_text(entry, "MetricName") ? "metric" : "event", *unit;
	struct listing_item item = new_item(kind, source, entry_name(entry));
	char *aliases = join_aliases(entry);
	double scale;

	set(&item, ITEM_CODE, entry_text(entry, "EventCode") ?: entry_text(entry, "ConfigCode"));
	set(&item, ITEM_ALIASES, aliases);
	set(&item, ITEM_GROUPS, entry_text(entry, "MetricGroup"));
	set(&item, ITEM_EXPRESSION, entry_text(entry, "MetricExpr"));
	set(&item, ITEM_DESCRIPTION,
	    entry_text(entry, "BriefDescription") ?: entry_text(entry, "PublicDescription"));
	if (parse_scale(entry_text(entry, "ScaleUnit") ?: "", &scale, &unit))
		set(&item, ITEM_UNIT, unit);
	free(aliases);
	return item;
}

/* @cluster may be NULL, for any PMU. */
static bool can_count(const struct machine *machine, const struct cluster *cluster,
		      const char *name)
{
	event_vec events = {};
	struct error err;
	bool able = false;

	if (!event_parse(machine, name, &events, NULL, &err))
		vec_for_each(event, &events)
			able = able || ((!cluster || event->pmu == cluster->pmu) &&
					(!machine->root || source_can_count(event)));
	event_vec_free(&events);
	return able;
}

/* Only the events that the words select are tried. */
static void add_event(struct listing *listing, struct listing_item item,
		      const struct machine *machine, const struct cluster *cluster)
{
	struct listing_item *added = add(listing, item);

	if (added && !can_count(machine, cluster, added->fields[ITEM_NAME]))
		set(added, ITEM_UNAVAILABLE, "this board cannot count it");
}

static void add_generic_events(struct listing *listing, const struct machine *machine,
			       bool software)
{
	string_vec names = {};

	generic_list(&names);
	vec_for_each(name, &names) {
		struct generic_event generic;
		struct listing_item item;
		char *description;

		if (!generic_find(*name, &generic) ||
		    (generic.type == PERF_TYPE_SOFTWARE) != software ||
		    (!machine->root && !can_count(machine, NULL, *name)))
			continue;
		item = new_item("event", software ? "software" : "generic", *name);
		set(&item, ITEM_ALIASES, generic.alias);
		description = generic_describe(&generic);
		set(&item, ITEM_DESCRIPTION, description);
		free(description);
		add_event(listing, item, machine, NULL);
	}
	string_vec_free(&names);
}

static void set_from_sysfs(struct listing_item *item, enum item_field field,
			   const struct machine *machine, const char *pmu, const char *name)
{
	char *file = mem_printf("events/%s%s", name, field == ITEM_UNIT ? ".unit" : "");
	char *text = machine_pmu_file(machine, pmu, file);

	set(item, field, text);
	free(file);
	free(text);
}

/* Of a core's, only those that have no other name. */
static void add_sysfs_events(struct listing *listing, const struct machine *machine,
			     const char *pmu, const struct cluster *cluster, const char *source)
{
	string_vec names = {};

	pmu_list_names(machine, pmu, &names);
	vec_for_each(name, &names) {
		struct generic_event generic;
		struct listing_item item;
		char *spelling;

		if (cluster && (generic_find(*name, &generic) ||
				catalog_event(machine->catalog, cluster->core, *name)))
			continue;
		spelling = mem_printf("%s/%s/", pmu, *name);
		item = new_item("event", source, spelling);
		set_from_sysfs(&item, ITEM_CODE, machine, pmu, *name);
		set_from_sysfs(&item, ITEM_UNIT, machine, pmu, *name);
		add_event(listing, item, machine, cluster);
		free(spelling);
	}
	string_vec_free(&names);
}

static const char *cluster_name(const struct cluster *cluster)
{
	return cluster->core || !*cluster->pmu ? cluster->title : cluster->pmu;
}

static void add_core_events(struct listing *listing, const struct machine *machine,
			    const struct cluster *cluster)
{
	const json_t *entries = catalog_entries(machine->catalog, cluster->core), *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		const char *name = entry_text(entry, "EventName");

		if (name && catalog_event(machine->catalog, cluster->core, name) == entry)
			add_event(listing, entry_item(entry, cluster_name(cluster)), machine,
				  cluster);
	}
	if (*cluster->pmu)
		add_sysfs_events(listing, machine, cluster->pmu, cluster, cluster_name(cluster));
}

static void add_system_events(struct listing *listing, const struct machine *machine)
{
	json_t *entries = catalog_system_entries(machine->catalog), *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		bool fits = false;

		vec_for_each(pmu, &machine->other_pmus)
			fits = fits || (entry_text(entry, "EventName") &&
					pmu_fits_entry(machine, *pmu, entry));
		if (fits)
			add_event(listing, entry_item(entry, entry_text(entry, "Unit")), machine,
				  NULL);
	}
	json_decref(entries);
}

void listing_add_events(struct listing *listing, const struct machine *machine)
{
	add_generic_events(listing, machine, false);
	add_generic_events(listing, machine, true);
	vec_for_each(cluster, &machine->clusters)
		add_core_events(listing, machine, cluster);
	vec_for_each(pmu, &machine->other_pmus)
		add_sysfs_events(listing, machine, *pmu, NULL, *pmu);
	add_system_events(listing, machine);
}

static bool add_if_bound(struct listing *listing, const struct metric_scope *scope,
			 const char *name, struct error *err)
{
	const struct metric *metric = metric_bind(scope->metrics, name, err);

	if (metric)
		add(listing, entry_item(metric->entry,
					scope->cluster ? cluster_name(scope->cluster) : NULL));
	return metric;
}

/* The first scope is the whole machine. Any others are its kinds of core. */
static void add_metric(struct listing *listing, const struct metric_scope *scopes, size_t nr_scopes,
		       const char *name)
{
	const json_t *entry = metric_definition(scopes->metrics, name);
	struct error why_not, ignored;
	struct listing_item *added;
	bool somewhere = false;

	if (!entry || add_if_bound(listing, scopes, name, &why_not))
		return;
	for (size_t i = 1; i < nr_scopes; i++)
		somewhere |= add_if_bound(listing, &scopes[i], name, &ignored);
	if (somewhere || (!scopes->machine->root && !entry_text(entry, "File")))
		return;
	added = add(listing, entry_item(entry, NULL));
	if (added)
		set(added, ITEM_UNAVAILABLE, why_not.cause);
}

static int compare_metrics(const void *left, const void *right)
{
	char *const *a = ((const struct listing_item *)left)->fields;
	char *const *b = ((const struct listing_item *)right)->fields;

	return strcmp(a[ITEM_SOURCE] ?: "", b[ITEM_SOURCE] ?: "") ?:
		       strcasecmp(a[ITEM_NAME], b[ITEM_NAME]);
}

void listing_add_metrics(struct listing *listing, const struct machine *machine)
{
	metric_scope_vec scopes = metric_scopes_of(machine, "", false);
	size_t first = listing->items.len;
	name_vec names = {};

	metric_set_names(scopes.at->metrics, &names);
	vec_for_each(name, &names)
		add_metric(listing, scopes.at, scopes.len, *name);
	if (listing->items.len > first)
		qsort(listing->items.at + first, listing->items.len - first,
		      sizeof(*listing->items.at), compare_metrics);

	vec_free(&names);
	metric_scopes_free(&scopes);
}

void listing_add_system(struct listing *listing, const json_t *entries, bool events)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		char *source;

		if (!entry_text(entry, events ? "EventName" : "MetricName"))
			continue;
		source = mem_printf("%s on %s", entry_text(entry, "Unit") ?: "a PMU",
				    entry_text(entry, "Compat") ?: "any SoC");
		add(listing, entry_item(entry, source));
		free(source);
	}
}

void listing_free(struct listing *listing)
{
	vec_for_each(item, &listing->items)
		item_free(item);
	vec_free(&listing->items);
	vec_free(&listing->words);
}
