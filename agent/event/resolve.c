// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/guess.h"
#include "base/text.h"
#include "base/units.h"
#include "event/generic.h"
#include "event/pmu.h"
#include "event/resolve.h"

/* Where a generic event's config names the PMU, on a machine with several. */
#define PMU_TYPE_SHIFT 32

/* A spelling, sorted into what each part is. */
struct query {
	const struct machine *machine;
	const struct spelling *spelling;
	const char *pmu; /* a pattern, or NULL for any */
	const char *head; /* the event's name, or NULL if terms say it all */
	char *terms; /* that go into the config, or NULL */
	const char *label; /* from "name=" */
	u64 period;
};

static bool is_cluster(const struct cluster *cluster, const char *pattern)
{
	return !pattern || !strcasecmp(pattern, "cpu") || pmu_matches(cluster->pmu, pattern) ||
	       (cluster->core && !strcasecmp(pattern, cluster->core->name));
}

/* Returns the first PMU that @pattern names, with its core if it has one, or NULL. */
static const char *find_pmu(const struct machine *machine, const char *pattern,
			    const struct core **core)
{
	vec_for_each(cluster, &machine->clusters) {
		*core = cluster->core;
		if (is_cluster(cluster, pattern))
			return cluster->pmu;
	}
	*core = NULL;
	vec_for_each(pmu, &machine->other_pmus)
		if (pmu_matches(*pmu, pattern))
			return *pmu;
	return NULL;
}

static int sort_parts(struct query *query, struct error *err)
{
	const struct spelling *spelling = query->spelling;
	const struct core *core = NULL;
	const char *pmu = spelling->has_terms ? find_pmu(query->machine, spelling->base, &core) :
						NULL;

	*(pmu ? &query->pmu : &query->head) = spelling->base;
	vec_for_each(term, &spelling->terms) {
		if (!strncasecmp(*term, "name=", strlen("name=")))
			query->label = *term + strlen("name=");
		else if (!strncasecmp(*term, "period=", strlen("period=")) &&
			 parse_number(*term + strlen("period="), &query->period))
			continue;
		else if (!query->head && !strchr(*term, '=') &&
			 !pmu_has_term(query->machine, pmu, core, *term))
			query->head = *term;
		else
			text_append(&query->terms, "%s,", *term);
	}
	if (query->head || query->terms)
		return 0;
	error_describe(err, -EINVAL, "%s names no event", spelling->name);
	return error_advise(err, "Put one between the slashes, as in cpu/event=0x11/.");
}

char *event_meaning(const char *base, const struct spelling *spelling)
{
	const char *mode = spelling->user == spelling->kernel ? "" : spelling->user ? ":u" : ":k";

	return text_lower(mem_printf("%s%s", base, mode));
}

/* A code means something only on its own kind of core or PMU. */
static char *raw_meaning(const struct query *query, const struct event *event, const char *where)
{
	char *base = mem_printf("%s/r%llx", where, event->config[0]), *meaning;

	if (event->config[1] || event->config[2])
		text_append(&base, ",%llx,%llx", event->config[1], event->config[2]);
	text_append(&base, "/");
	meaning = event_meaning(base, query->spelling);
	free(base);
	return meaning;
}

static bool parse_raw(const char *name, u64 *code)
{
	char *number;
	bool is_raw;

	if (tolower((u8)*name) != 'r')
		return false;
	number = mem_printf("0x%s", name + 1 + (strncasecmp(name, "r0x", 3) ? 0 : 2));
	is_raw = parse_number(number, code);
	free(number);
	return is_raw;
}

static void finish(const struct query *query, struct event *event, event_vec *events)
{
	const struct spelling *spelling = query->spelling;

	event->name = mem_strdup(query->label ?: spelling->name);
	event->exclude_user = spelling->kernel && !spelling->user;
	event->exclude_kernel = spelling->user && !spelling->kernel;
	event->period = query->period;
	event->group = spelling->group;
	event->one_sample = spelling->one_sample;
	vec_push(events, *event);
}

static int apply_entry(const struct query *query, const struct cluster *cluster,
		       const json_t *entry, struct event *event, struct error *err)
{
	if (pmu_apply_entry(query->machine, cluster->core, entry, event, err))
		return err->code;
	if (!cluster_implements(cluster, event->config[0]))
		return error_set(err, -ENODEV, "the PMU says that it does not have the event");
	if (query->terms && strcasestr(query->terms, "threshold") &&
	    catalog_fact(query->machine->catalog, cluster->core, "Format") &&
	    !json_is_true(json_object_get(entry, "TakesThreshold"))) {
		error_describe(err, -EINVAL, "%s takes no threshold", query->head);
		return error_advise(err, "'fieldprof list threshold' shows the events that do.");
	}
	return 0;
}

/*
 * The kernel takes a generic name to the first PMU that answers. So where there are several, the
 * catalogue finds each one's code.
 */
static int apply_generic(const struct query *query, const struct cluster *cluster,
			 const struct generic_event *generic, const json_t *entry,
			 struct event *event, struct error *err)
{
	const struct machine *machine = query->machine;
	bool by_catalog = cluster->core && (machine->clusters.len > 1 || !machine->root);

	if (entry && (by_catalog || query->terms))
		return apply_entry(query, cluster, entry, event, err);
	if (by_catalog || query->terms)
		return error_set(err, -ENODEV, "this core has no code for the event");
	event->type = generic->type;
	event->config[0] = generic->config;
	if (machine->clusters.len > 1)
		event->config[0] |= (u64)cluster->type << PMU_TYPE_SHIFT;
	return 0;
}

/* *@name becomes what the event is called on every core, unless it is a bare code. */
static int apply_head(const struct query *query, const struct cluster *cluster, struct event *event,
		      char **name, struct error *err)
{
	const struct machine *machine = query->machine;
	struct generic_event generic;
	bool is_generic = generic_find(query->head, &generic);
	const char *head = is_generic ? generic.name : query->head;
	const json_t *entry = catalog_event(machine->catalog, cluster->core, head);

	if (!is_generic && !entry && parse_raw(head, event->config))
		return 0;
	*name = mem_strdup(entry ? entry_meaning(entry) : head);
	if (is_generic)
		return apply_generic(query, cluster, &generic, entry, event, err);
	return entry ? apply_entry(query, cluster, entry, event, err) :
		       pmu_apply_name(machine, cluster->core, head, event, err);
}

static int add_on_cluster(const struct query *query, const struct cluster *cluster,
			  event_vec *events, struct error *err)
{
	const struct machine *machine = query->machine;
	struct event event = {
		.pmu = cluster->pmu,
		.core = cluster->core ? cluster->core->name : "",
		.type = cluster->type,
		.cpus = cluster->cpus,
		.scale = 1,
		.confined = query->spelling->group && machine->clusters.len > 1,
	};
	char *name = NULL;
	int ret = query->head ? apply_head(query, cluster, &event, &name, err) : 0;

	if (!ret && query->terms)
		ret = pmu_apply_terms(machine, cluster->core, query->terms, &event, err);
	vec_for_each(other, &machine->clusters)
		event.confined |= other != cluster && other->type == cluster->type;
	if (!ret) {
		event.meaning =
			name && !query->terms ?
				event_meaning(name, query->spelling) :
				raw_meaning(query, &event, *event.core ? event.core : event.pmu);
		finish(query, &event, events);
	}
	free(name);
	return ret;
}

/* Returns -ENOENT if no cluster knows the name. */
static int add_on_clusters(const struct query *query, event_vec *events, struct warnings *warnings,
			   struct error *err)
{
	VEC(const struct cluster *) unable = {};
	size_t before = events->len;
	int ret = -ENOENT;

	vec_for_each(cluster, &query->machine->clusters) {
		struct error cause;

		if (!is_cluster(cluster, query->pmu) ||
		    !add_on_cluster(query, cluster, events, &cause))
			continue;
		vec_push(&unable, cluster);
		if (cause.code == -ENOENT || ret == -EINVAL)
			continue;
		*err = cause;
		ret = cause.code;
	}
	if (events->len > before && ret != -EINVAL) {
		ret = 0;
		vec_for_each(cluster, &unable)
			warn(warnings, "%s (%s) cannot count %s, so its CPUs are left out of that",
			     (*cluster)->title, (*cluster)->pmu, query->spelling->name);
	}
	vec_free(&unable);
	return ret;
}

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
		finish(query, &event, events);
	}
	return 0;
}

static const json_t *system_entry(const struct query *query, const json_t *entries, const char *pmu)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (query->head && !strcasecmp(entry_text(entry, "EventName") ?: "", query->head) &&
		    pmu_fits_entry(query->machine, pmu, entry))
			return entry;
	return NULL;
}

static int add_on_other_pmu(const struct query *query, const char *pmu, const json_t *entry,
			    event_vec *events, struct error *err)
{
	const struct machine *machine = query->machine;
	struct event event;
	int ret = 0;

	if (!pmu_start_event(machine, pmu, &event))
		return -ENOENT;
	if (entry)
		ret = pmu_apply_entry(machine, NULL, entry, &event, err);
	else if (query->head && !parse_raw(query->head, event.config))
		ret = pmu_apply_name(machine, NULL, query->head, &event, err);
	if (!ret && query->terms)
		ret = pmu_apply_terms(machine, NULL, query->terms, &event, err);
	if (ret)
		return ret;
	event.meaning = raw_meaning(query, &event,
				    query->pmu	  ?:
					    entry ? entry_text(entry, "Unit") :
						    query->head);
	finish(query, &event, events);
	return 0;
}

/* Only a name that the catalogue does not have makes us look into every PMU. */
static int add_on_other_pmus(const struct query *query, event_vec *events, struct error *err)
{
	json_t *entries = catalog_system_entries(query->machine->catalog);
	size_t before = events->len;
	int ret = 0;

	for (int pass = 0; pass < 2 && events->len == before; pass++) {
		vec_for_each(pmu, &query->machine->other_pmus) {
			const json_t *entry;

			if ((ret && ret != -ENOENT) ||
			    (query->pmu && !pmu_matches(*pmu, query->pmu)))
				continue;
			entry = pass ? NULL : system_entry(query, entries, *pmu);
			if (entry || pass)
				ret = add_on_other_pmu(query, *pmu, entry, events, err);
		}
	}
	json_decref(entries);
	return ret && ret != -ENOENT ? ret : events->len > before ? 0 : -ENOENT;
}

static void offer_names(const struct machine *machine, struct guess *guess)
{
	string_vec names = {};

	generic_list(&names);
	vec_for_each(pmu, &machine->other_pmus)
		pmu_list_names(machine, *pmu, &names);
	vec_for_each(name, &names)
		guess_offer(guess, *name);
	string_vec_free(&names);
	vec_for_each(cluster, &machine->clusters) {
		const json_t *entries = catalog_entries(machine->catalog, cluster->core), *entry;
		size_t i;

		json_array_foreach(entries, i, entry)
			guess_offer(guess, entry_text(entry, "EventName") ?: "");
	}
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
	int ret;

	if (!query->pmu && !query->terms && generic_find(query->head, &generic) &&
	    generic.type == PERF_TYPE_SOFTWARE)
		return add_software(query, &generic, events);
	ret = add_on_clusters(query, events, warnings, err);
	if (ret == -ENODEV) {
		error_advise(err, "'fieldprof list' marks what this board cannot count.");
		return error_prefix(err, "cannot count %s", query->spelling->name);
	}
	if (ret == -ENOENT)
		ret = add_on_other_pmus(query, events, err);
	return ret == -ENOENT && warnings ? unknown_event(query, err) : ret;
}

int event_resolve(const struct machine *machine, const struct spelling *spelling, event_vec *events,
		  struct warnings *warnings, struct error *err)
{
	struct query query = { .machine = machine,
			       .spelling = spelling,
			       .period = spelling->period };
	int ret = sort_parts(&query, err) ?: resolve(&query, events, warnings, err);

	free(query.terms);
	return ret;
}
