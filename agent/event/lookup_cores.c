// SPDX-License-Identifier: GPL-2.0
/* Finds an event's code on each kind of core. */
#include <string.h>

#include "base/units.h"
#include "event/generic.h"
#include "event/pmu.h"
#include "event/lookup.h"

/* Where a generic event's config names the PMU, on a machine with several. */
#define PMU_TYPE_SHIFT 32

static int apply_entry(const struct event_lookup *lookup, const struct cluster *cluster,
		       const json_t *entry, struct event *event, struct error *err)
{
	if (pmu_apply_entry(lookup->machine, cluster->core, entry, event, err))
		return err->code;
	if (!cluster_implements(cluster, event->config[0]))
		return error_set(err, -ENODEV, "the PMU says that it does not have the event");
	if (lookup->terms && strcasestr(lookup->terms, "threshold") &&
	    catalog_fact(lookup->machine->catalog, cluster->core, "Format") &&
	    !json_is_true(json_object_get(entry, "TakesThreshold"))) {
		error_describe(err, -EINVAL, "%s takes no threshold", lookup->head);
		return error_advise(err, "'fieldprof list threshold' shows the events that do.");
	}
	return 0;
}

/*
 * The kernel takes a generic name to the first PMU that answers. So where there are several, the
 * catalogue finds each one's code.
 */
static int apply_generic(const struct event_lookup *lookup, const struct cluster *cluster,
			 const struct generic_event *generic, const json_t *entry,
			 struct event *event, struct error *err)
{
	const struct machine *machine = lookup->machine;
	bool by_catalog = cluster->core && (machine->clusters.len > 1 || !machine->root);

	if (entry && (by_catalog || lookup->terms))
		return apply_entry(lookup, cluster, entry, event, err);
	if (by_catalog || lookup->terms)
		return error_set(err, -ENODEV, "this core has no code for the event");
	event->type = generic->type;
	event->config[0] = generic->config;
	if (machine->clusters.len > 1)
		event->config[0] |= (u64)cluster->type << PMU_TYPE_SHIFT;
	return 0;
}

/* *@name becomes what the event is called on every core, unless it is a bare code. */
static int apply_head(const struct event_lookup *lookup, const struct cluster *cluster,
		      struct event *event, char **name, struct error *err)
{
	const struct machine *machine = lookup->machine;
	struct generic_event generic;
	bool is_generic = generic_find(lookup->head, &generic);
	const char *head = is_generic ? generic.name : lookup->head;
	const json_t *entry = catalog_event(machine->catalog, cluster->core, head);

	if (!is_generic && !entry && parse_raw_code(head, event->config))
		return 0;
	*name = mem_strdup(entry ? entry_meaning(entry) : head);
	if (is_generic)
		return apply_generic(lookup, cluster, &generic, entry, event, err);
	return entry ? apply_entry(lookup, cluster, entry, event, err) :
		       pmu_apply_name(machine, cluster->core, head, event, err);
}

/* Both of the e500's drivers reload a counter when bit 31 sets, so none ever wraps. */
static int refuse_chaining(const struct machine *machine, const struct cluster *cluster,
			   const struct event *event, struct error *err)
{
	const json_t *text;
	size_t i;
	u64 code;

	if (event->type != cluster->type)
		return 0;
	json_array_foreach(catalog_fact(machine->catalog, cluster->core, "ChainCodes"), i, text)
		if (parse_number(json_string_value(text), &code) && code == event->config[0])
			return error_set(err, -ENODEV,
					 "it counts the overflows of another counter, and the "
					 "driver lets no counter wrap around");
	return 0;
}

static int add_on_cluster(const struct event_lookup *lookup, const struct cluster *cluster,
			  event_vec *events, struct error *err)
{
	const struct machine *machine = lookup->machine;
	struct event event = {
		.pmu = cluster->pmu,
		.core = cluster->core ? cluster->core->name : "",
		.type = cluster->type,
		.cpus = cluster->cpus,
		.scale = 1,
		.confined = lookup->spelling->group && machine->clusters.len > 1,
	};
	char *name = NULL;
	int ret = lookup->head ? apply_head(lookup, cluster, &event, &name, err) : 0;

	if (!ret && lookup->terms)
		ret = pmu_apply_terms(machine, cluster->core, lookup->terms, &event, err);
	ret = ret ?: refuse_chaining(machine, cluster, &event, err);
	vec_for_each(other, &machine->clusters)
		event.confined |= other != cluster && other->type == cluster->type;
	if (!ret) {
		event.meaning =
			name && !lookup->terms ?
				event_meaning(name, lookup->spelling) :
				event_lookup_raw_meaning(lookup, &event,
							 *event.core ? event.core : event.pmu);
		event_lookup_finish(lookup, &event, events);
		if (machine->part.name)
			event_keep_to_part(vec_last(events), &machine->part);
	}
	free(name);
	return ret;
}

int event_lookup_cores(const struct event_lookup *lookup, event_vec *events,
		       struct warnings *warnings, struct error *err)
{
	VEC(const struct cluster *) unable = {};
	size_t before = events->len;
	int ret = -ENOENT;

	vec_for_each(cluster, &lookup->machine->clusters) {
		struct error cause;

		if (!event_lookup_wants_cluster(cluster, lookup->pmu) ||
		    !add_on_cluster(lookup, cluster, events, &cause))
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
			warn(warnings,
			     "%s (%s) cannot count %s, so its CPUs are left out of that event",
			     (*cluster)->title, (*cluster)->pmu, lookup->spelling->name);
	}
	vec_free(&unable);
	return ret;
}
