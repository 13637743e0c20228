// SPDX-License-Identifier: GPL-2.0
/* Finds an event on the PMUs outside the cores. */
#include <string.h>

#include "event/pmu.h"
#include "event/lookup.h"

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
	const char *unit = query->pmu ?: entry_text(entry, "Unit");
	struct event event;
	int ret = 0;

	if (!pmu_start_event(machine, pmu, &event))
		return -ENOENT;
	if (entry)
		ret = pmu_apply_entry(machine, NULL, entry, &event, err);
	else if (query->head)
		ret = pmu_apply_name(machine, NULL, query->head, &event, err);
	if (ret == -ENOENT && query->pmu && query->head &&
	    parse_raw_code(query->head, event.config))
		ret = 0;
	if (!ret && query->terms)
		ret = pmu_apply_terms(machine, NULL, query->terms, &event, err);
	if (ret)
		return ret;
	event.meaning = query_raw_meaning(query, &event, unit ?: query->head);
	query_finish(query, &event, events);
	return 0;
}

/* Only a name that the catalogue does not have makes us look into every PMU. */
int query_other_pmus(const struct query *query, event_vec *events, struct error *err)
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
