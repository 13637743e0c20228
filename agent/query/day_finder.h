/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/day_finder.h: finds the day that a selection's times of day are meant for. It is the last
 * one on which that time was recorded, or else the one on which a window comes nearest to it.
 */
#ifndef QUERY_DAY_FINDER_H
#define QUERY_DAY_FINDER_H

#include "query/selection.h"

struct day_finder {
	struct selection *selection;
	struct dict *dict;
	struct time_spec *time; /* that is sought; the selection's other one then follows from it */
	s64 date_ns; /* the best so far */
	s64 distance_ns; /* from that to its window */
	bool is_ambiguous;
};

/* Returns whether it needs to see the windows. If not, the selection has no time of day left. */
bool day_finder_init(struct day_finder *finder, struct selection *selection, struct dict *dict);
/* A window_taker, which never fails. */
int day_finder_take(void *finder, const struct window *window, const struct dates *dates,
		    struct error *err);
/* Turns the selection's times of day into dates. */
void day_finder_finish(struct day_finder *finder, struct warnings *warnings);

#endif
