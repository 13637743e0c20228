/* SPDX-License-Identifier: GPL-2.0 */
/* measure/simplify_events.h: rewrites a list of events so that it asks less of a source. */
#ifndef MEASURE_SIMPLIFY_EVENTS_H
#define MEASURE_SIMPLIFY_EVENTS_H

#include "event/event.h"

/* Keeps the first of the events that count the same on a CPU, as those of two groups may. */
void simplify_repeats(event_vec *events);
/* Breaks up the groups without :S, and drops the repeats that this leaves. */
void simplify_groups(event_vec *events);
/*
 * Replaces confined events that together cover their PMU with one that is not confined. If that
 * would leave any confined, it changes nothing and returns the first such. Else it returns NULL.
 */
const struct event *simplify_confined(const struct machine *machine, event_vec *events);

#endif
