/* SPDX-License-Identifier: GPL-2.0 */
/* event/event.h: what the name of an event means on a machine. */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include "base/error.h"
#include "event/machine.h"

/* One event on one PMU. A name gives one for each cluster, or each instance of a system PMU. */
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
	bool system; /* counted on @cpus, whatever else is measured */
	bool confined; /* its PMU would count it on other CPUs than @cpus, and must not */
	double scale; /* for showing a count in @unit */
	char unit[16];

	/* Events with the same group and CPUs are scheduled together. The first of them leads. */
	u32 group;
	bool weak_group; /* it may be broken up if it does not fit */
	bool one_sample; /* only the leader takes samples, and they carry the whole group's counts */

	u64 period; /* from "NAME:45000", or set by the caller; 0 only counts */
	bool paced; /* the period follows a rate, and may be jittered */
};

typedef VEC(struct event) event_vec;

/*
 * Appends the events of a list with commas between. They borrow from @machine. A kind of core that
 * cannot count one is named in @warnings. If none can, the error is -ENODEV; for an unknown name
 * it is -ENOENT. With NULL @warnings, only the result is wanted, and @err may stay unset.
 */
int event_parse(const struct machine *machine, const char *list, event_vec *events,
		struct warnings *warnings, struct error *err);
void event_vec_free(event_vec *events);
struct event event_copy(const struct event *event);

/* Makes it "cpu0/NAME/", which means "MEANING:cpu0" and so is never added to a whole board's. */
void event_keep_to_part(struct event *event, const struct machine_part *part);
/* The name of the part in such a meaning, or NULL. */
const char *event_meaning_part(const char *meaning);

bool event_is_cycles(const struct event *event);
/* Even an idle CPU runs the code that reads its counter, so these cannot truly stay at zero. */
bool event_always_happens(const struct event *event);
/* Whether it takes one of a core's counters. */
bool event_is_of_core(const struct machine *machine, const struct event *event);
/* The event itself, if it leads or is in no group. */
const struct event *event_leader(const event_vec *events, const struct event *event);
/* Whether its counts come with another event's samples. */
bool event_rides(const event_vec *events, const struct event *event);

/*
 * Describes an event that was counted elsewhere, with only its name, meaning and period. @core and
 * @pmu may be "". Any text will do.
 */
void event_describe(const struct catalog *catalog, const char *text, const char *pmu,
		    const char *core, event_vec *events);

#endif
