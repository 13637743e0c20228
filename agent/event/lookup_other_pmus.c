// SPDX-License-Identifier: GPL-2.0
/* Finds an event on the PMUs outside the cores. */
#include <string.h>

#include "event/pmu.h"
#include "event/lookup.h"

static const json_t *system_entry(const struct event_lookup *lookup, const json_t *entries,
				  const char *pmu)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (lookup->head &&
		    !strcasecmp(entry_text(entry, "EventName") ?: "", lookup->head) &&
		    pmu_fits_entry(lookup->machine, pmu, entry))
			return entry;
	return NULL;
}

static int add_on_other_pmu(const struct event_lookup *lookup, const char *pmu, const json_t *entry,
			    event_vec *events, struct error *err)
{
	const struct machine *machine = lookup->machine;
	const char *unit = lookup->pmu ?: entry_text(entry, "Unit");
	struct event event;
	int ret = 0;

	if (!pmu_start_event(machine, pmu, &event))
		return -ENOENT;
	if (entry)
		ret = pmu_apply_entry(machine, NULL, entry, &event, err);
	else if (lookup->head)
		ret = pmu_apply_name(machine, NULL, lookup->head, &event, err);
	if (ret == -ENOENT && lookup->pmu && lookup->head &&
	    parse_raw_code(lookup->head, event.config))
		ret = 0;
	if (!ret && lookup->terms)
		ret = pmu_apply_terms(machine, NULL, lookup->terms, &event, err);
	if (ret)
		return ret;
	event.meaning = event_lookup_raw_meaning(lookup, &event, unit ?: lookup->head);
	event_lookup_finish(lookup, &event, events);
	return 0;
}

/* Only a name that the catalogue does not have makes us look into every PMU. */
int event_lookup_other_pmus(const struct event_lookup *lookup, event_vec *events, struct error *err)
{
	json_t *entries = catalog_system_entries(lookup->machine->catalog);
	size_t before = events->len;
	int ret = 0;

	for (int pass = 0; pass < 2 && events->len == before; pass++) {
		vec_for_each(pmu, &lookup->machine->other_pmus) {
			const json_t *entry;

			if ((ret && ret != -ENOENT) ||
			    (lookup->pmu && !pmu_matches(*pmu, lookup->pmu)))
				continue;
			entry = pass ? NULL : system_entry(lookup, entries, *pmu);
			if (entry || pass)
				ret = add_on_other_pmu(lookup, *pmu, entry, events, err);
		}
	}
	json_decref(entries);
	return ret && ret != -ENOENT ? ret : events->len > before ? 0 : -ENOENT;
}
