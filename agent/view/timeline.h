/* SPDX-License-Identifier: GPL-2.0 */
/* view/timeline.h: load, metrics and top functions for each step of time, with reboots and gaps. */
#ifndef VIEW_TIMELINE_H
#define VIEW_TIMELINE_H

#include "event/catalog.h"
#include "query/stack_sums.h"
#include "output/result_table.h"

struct timeline;

struct timeline *timeline_new(u64 step_ns);
/* Takes NULL. */
void timeline_free(struct timeline *timeline);

/* Makes the sums tell the timeline of each window, and keep the rows of each step apart. */
void timeline_attach(struct timeline *timeline, struct stack_sums_config *config);

/* With no @metric_lists, it shows the default metrics that were counted. */
int timeline_print(struct timeline *timeline, const struct stack_sums *sums,
		   const struct catalog *catalog, const name_vec *metric_lists, enum format format,
		   FILE *out, struct error *err);

#endif
