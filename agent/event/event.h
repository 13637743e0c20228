/* SPDX-License-Identifier: GPL-2.0 */
/* event/event.h: what the name of an event means on a machine. */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include "event/machine.h"

/* One event on one PMU. A name gives one of these for each cluster that can count it. */
struct event {
	char *name; /* as the user wrote it, less any period */
	char *meaning; /* equal for events whose counts may be added */
	const char *pmu;
	const char *core; /* the catalogue's name for it, or "" */
	u32 type;
	u64 config[3];
	struct cpuset cpus;
	bool exclude_user;
	bool exclude_kernel;

	u64 period; /* from "NAME:45000", or set by the caller; 0 only counts */
	bool paced; /* the period follows a rate, and may be jittered */
};

typedef VEC(struct event) event_vec;

/* Appends the events of a list with commas between. They borrow from @machine. */
int event_parse(const struct machine *machine, const char *list, event_vec *events,
		struct error *err);
void event_vec_free(event_vec *events);

bool event_is_cycles(const struct event *event);

/* Appends an event that was counted elsewhere, with only its name, meaning, PMU and period. */
void event_describe(const struct catalog *catalog, const char *text, const char *pmu,
		    event_vec *events);

#endif
