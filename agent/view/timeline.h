/* SPDX-License-Identifier: GPL-2.0 */
/* view/timeline.h: load, metrics and top functions for each step of time, with reboots and gaps. */
#ifndef VIEW_TIMELINE_H
#define VIEW_TIMELINE_H

#include "event/catalog.h"
#include "query/stack_sums.h"
#include "output/result_table.h"

struct timeline;

/* All that it points to must outlive the timeline. */
struct timeline_options {
	u64 step_ns;
	const struct selection *selection;
	const sort_key_vec *keys; /* with any, each step has a row for each of their values */
	double percent_limit; /* of such a row's share, and of its time running or runnable */
};

struct timeline *timeline_new(const struct timeline_options *options);
/* Takes NULL. */
void timeline_free(struct timeline *timeline);

/* Makes the sums tell the timeline of each window, and keep the rows of each step apart. */
void timeline_attach(struct timeline *timeline, struct stack_sums_config *config);

/* With no @metric_lists, it shows the default metrics that were counted. */
int timeline_print(struct timeline *timeline, const struct stack_sums *sums,
		   const struct catalog *catalog, const name_vec *metric_lists, enum format format,
		   FILE *out, struct error *err);

#endif
