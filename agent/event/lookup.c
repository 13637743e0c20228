// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "event/pmu.h"
#include "event/lookup.h"

bool event_lookup_wants_cluster(const struct cluster *cluster, const char *pattern)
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
		if (event_lookup_wants_cluster(cluster, pattern))
			return cluster->pmu;
	}
	*core = NULL;
	vec_for_each(pmu, &machine->other_pmus)
		if (pmu_matches(*pmu, pattern))
			return *pmu;
	return NULL;
}

int event_lookup_sort_parts(struct event_lookup *lookup, struct error *err)
{
	const struct spelling *spelling = lookup->spelling;
	const struct core *core = NULL;
	const char *pmu = spelling->has_terms ? find_pmu(lookup->machine, spelling->base, &core) :
						NULL;

	*(pmu ? &lookup->pmu : &lookup->head) = spelling->base;
	vec_for_each(term, &spelling->terms) {
		if (!strncasecmp(*term, "name=", strlen("name=")))
			lookup->label = *term + strlen("name=");
		else if (!strncasecmp(*term, "period=", strlen("period=")) &&
			 parse_number(*term + strlen("period="), &lookup->period))
			continue;
		else if (!lookup->head && !strchr(*term, '=') &&
			 !pmu_has_term(lookup->machine, pmu, core, *term))
			lookup->head = *term;
		else
			text_append(&lookup->terms, "%s,", *term);
	}
	if (lookup->head || lookup->terms)
		return 0;
	error_describe(err, -EINVAL, "%s names no event", spelling->name);
	return error_advise(err, "Put one between the slashes, as in cpu/event=0x11/.");
}

char *event_meaning(const char *base, const struct spelling *spelling)
{
	const char *mode = spelling->user == spelling->kernel ? "" : spelling->user ? ":u" : ":k";

	return text_lower(mem_printf("%s%s", base, mode));
}

char *event_lookup_raw_meaning(const struct event_lookup *lookup, const struct event *event,
			       const char *where)
{
	char *base = mem_printf("%s/r%llx", where, event->config[0]), *meaning;

	if (event->config[1] || event->config[2])
		text_append(&base, ",%llx,%llx", event->config[1], event->config[2]);
	text_append(&base, "/");
	meaning = event_meaning(base, lookup->spelling);
	free(base);
	return meaning;
}

bool parse_raw_code(const char *name, u64 *code)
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

void event_lookup_finish(const struct event_lookup *lookup, struct event *event, event_vec *events)
{
	const struct spelling *spelling = lookup->spelling;

	event->name = mem_strdup(lookup->label ?: spelling->name);
	event->exclude_user = spelling->kernel && !spelling->user;
	event->exclude_kernel = spelling->user && !spelling->kernel;
	event->period = lookup->period;
	event->group = spelling->group;
	event->one_sample = spelling->one_sample;
	vec_push(events, *event);
}
