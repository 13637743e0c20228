/* SPDX-License-Identifier: GPL-2.0 */
/* event/lookup.h: the steps of event_resolve(). */
#ifndef EVENT_LOOKUP_H
#define EVENT_LOOKUP_H

#include "event/resolve.h"

/* A spelling, sorted into what each part is. */
struct event_lookup {
	const struct machine *machine;
	const struct spelling *spelling;
	const char *pmu; /* a pattern, or NULL for any */
	const char *head; /* the event's name, or NULL if terms say it all */
	char *terms; /* that go into the config, or NULL */
	const char *label; /* from "name=" */
	u64 period;
};

/* The caller has set the machine, the spelling and its period, and frees the terms. */
int event_lookup_sort_parts(struct event_lookup *lookup, struct error *err);
bool event_lookup_wants_cluster(const struct cluster *cluster, const char *pattern);
/* "r0c" or "r0x0c". */
bool parse_raw_code(const char *name, u64 *code);
/* A code means something only on its own kind of core or PMU, which @where names. */
char *event_lookup_raw_meaning(const struct event_lookup *lookup, const struct event *event,
			       const char *where);
/* Gives @event what the spelling says of it, and appends it. */
void event_lookup_finish(const struct event_lookup *lookup, struct event *event, event_vec *events);

/* These append the event on each PMU that has it, and return -ENOENT if none knows the name. */
int event_lookup_cores(const struct event_lookup *lookup, event_vec *events,
		       struct warnings *warnings, struct error *err);
int event_lookup_other_pmus(const struct event_lookup *lookup, event_vec *events,
			    struct error *err);

#endif
