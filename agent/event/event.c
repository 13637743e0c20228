// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "event/generic.h"
#include "event/resolve.h"

static int refuse_repeats(const event_vec *events, size_t first_new, struct error *err)
{
	for (const struct event *new = events->at + first_new; new < events->at + events->len;
	     new ++) {
		for (const struct event *old = events->at; old < events->at + first_new; old++) {
			/* Each of several groups may need its own cycles. */
			if (strcmp(old->meaning, new->meaning) != 0 ||
			    !cpuset_overlap(&old->cpus, &new->cpus) ||
			    (old->group != new->group && !old->one_sample && !new->one_sample))
				continue;
			error_describe(err, -EINVAL, "'%s' and '%s' are the same event", old->name,
				       new->name);
			return error_advise(err, "Name it once.");
		}
	}
	return 0;
}

int event_parse(const struct machine *machine, const char *list, event_vec *events,
		struct warnings *warnings, struct error *err)
{
	spelling_vec spellings;
	int ret = spellings_parse(&spellings, list, err);
	u32 groups = 0;

	vec_for_each(event, events)
		groups = MAX(groups, event->group);
	for (size_t i = 0; !ret && i < spellings.len; i++) {
		size_t before = events->len;

		if (spellings.at[i].group)
			spellings.at[i].group += groups;
		ret = event_resolve(machine, &spellings.at[i], events, warnings, err) ?:
			      refuse_repeats(events, before, err);
	}
	spellings_free(&spellings);
	return ret;
}

void event_vec_free(event_vec *events)
{
	vec_for_each(event, events) {
		free(event->name);
		free(event->meaning);
	}
	vec_free(events);
}

struct event event_copy(const struct event *event)
{
	struct event copy = *event;

	copy.name = mem_strdup(event->name);
	copy.meaning = mem_strdup(event->meaning);
	return copy;
}

void event_keep_to_part(struct event *event, const struct machine_part *part)
{
	char *name = event->name;

	event->name = mem_printf("%s/%s/", part->name, name);
	free(name);
	text_append(&event->meaning, ":%s", part->name);
	cpuset_intersect(&event->cpus, &part->cpus);
}

const char *event_meaning_part(const char *meaning)
{
	const char *colon = strrchr(meaning, ':');

	return colon && text_starts_with(colon, ":cpu") && isdigit((u8)colon[4]) ? colon + 1 : NULL;
}

static bool counts(const struct event *event, const char *what)
{
	return text_starts_with(event->meaning, what) && strchr(":", event->meaning[strlen(what)]);
}

bool event_is_cycles(const struct event *event)
{
	return counts(event, "cycles");
}

bool event_always_happens(const struct event *event)
{
	const char *colon = strchr(event->meaning, ':');
	bool filtered = colon && colon + 1 != event_meaning_part(event->meaning);

	return !filtered && (counts(event, "cycles") || counts(event, "instructions"));
}

bool event_is_of_core(const struct machine *machine, const struct event *event)
{
	vec_for_each(cluster, &machine->clusters)
		if (event->pmu == cluster->pmu)
			return true;
	return false;
}

const struct event *event_leader(const event_vec *events, const struct event *event)
{
	vec_for_each(other, events)
		if (event->group && other->group == event->group &&
		    other->system == event->system &&
		    (!event->system || other->type == event->type) &&
		    !memcmp(&other->cpus, &event->cpus, sizeof(event->cpus)))
			return other;
	return event;
}

bool event_rides(const event_vec *events, const struct event *event)
{
	return event->one_sample && event_leader(events, event) != event;
}

/* The meaning that @spelling has on that core, or NULL. */
static char *meaning_elsewhere(const struct catalog *catalog, const struct spelling *spelling,
			       const char *pmu, const char *core_name)
{
	struct core *core = catalog_core(catalog, core_name);
	struct generic_event generic;
	bool is_generic = generic_find(spelling->base, &generic);
	struct machine machine;
	event_vec events = {};
	char *meaning = NULL;
	struct error err;

	if (!core && !is_generic)
		core = catalog_core_of(catalog, spelling->base);
	machine_imagine(&machine, catalog, core, pmu);
	if (!event_resolve(&machine, spelling, &events, NULL, &err))
		meaning = mem_strdup(events.at->meaning);
	else if (is_generic && !spelling->has_terms)
		meaning = event_meaning(generic.name, spelling);
	event_vec_free(&events);
	machine_free(&machine);
	return meaning;
}

void event_describe(const struct catalog *catalog, const char *text, const char *pmu,
		    const char *core, event_vec *events)
{
	struct event event = { .pmu = pmu, .core = core };
	spelling_vec spellings;
	struct error err;

	/* Another tool's name may have colons and spaces of its own. */
	if (spellings_parse(&spellings, text, &err) || spellings.len > 1) {
		event.name = mem_strdup(text);
	} else {
		event.name = mem_strdup(spellings.at->name);
		event.meaning = meaning_elsewhere(catalog, spellings.at, pmu, core);
		event.period = spellings.at->period;
	}
	event.meaning = event.meaning ?: text_lower(mem_strdup(event.name));
	vec_push(events, event);
	spellings_free(&spellings);
}
