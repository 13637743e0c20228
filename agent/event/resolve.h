/* SPDX-License-Identifier: GPL-2.0 */
/* event/resolve.h: finds the PMUs and codes of one event. */
#ifndef EVENT_RESOLVE_H
#define EVENT_RESOLVE_H

#include "event/event.h"
#include "event/spelling.h"

/* Appends at least one event, or fails as event_parse() does. */
int event_resolve(const struct machine *machine, const struct spelling *spelling, event_vec *events,
		  struct warnings *warnings, struct error *err);
/* @base in lower case, with the spelling's :u or :k. */
char *event_meaning(const char *base, const struct spelling *spelling);

#endif
