/* SPDX-License-Identifier: GPL-2.0 */
/* view/event_listing.h: the events and metrics that a machine has, for people to search. */
#ifndef VIEW_EVENT_LISTING_H
#define VIEW_EVENT_LISTING_H

#include <stdio.h>

#include "event/machine.h"
#include "output/result_table.h"

/* An item's texts, in the order of the columns. */
enum item_field {
	ITEM_KIND, /* "event" or "metric" */
	ITEM_SOURCE, /* a core or a PMU; for a metric, only if it is not for the whole machine */
	ITEM_NAME,
	ITEM_CODE,
	ITEM_ALIASES, /* with ';' between, like the groups */
	ITEM_GROUPS,
	ITEM_EXPRESSION,
	ITEM_UNIT,
	ITEM_DESCRIPTION,
	ITEM_UNAVAILABLE, /* why it cannot be counted */
	ITEM_FIELDS
};

struct listing_item {
	char *fields[ITEM_FIELDS]; /* printable, or NULL */
};

/* Set @words, and zero the rest. */
struct listing {
	name_vec words; /* all must be in an item's name, aliases, groups or description */
	VEC(struct listing_item) items;
};

/* What a real machine cannot count is marked. What a catalogue's core never has is left out. */
void listing_add_events(struct listing *listing, const struct machine *machine);
void listing_add_metrics(struct listing *listing, const struct machine *machine);
/* Adds the events or else the metrics of system PMUs, whichever SoC they are for. */
void listing_add_system(struct listing *listing, const json_t *entries, bool events);
void listing_free(struct listing *listing);

void listing_print(const struct listing *listing, enum format format, FILE *out);

#endif
