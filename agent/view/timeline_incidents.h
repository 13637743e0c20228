/* SPDX-License-Identifier: GPL-2.0 */
/* view/timeline_incidents.h: gives each mark and unclean end to a step of a timeline. */
#ifndef VIEW_TIMELINE_INCIDENTS_H
#define VIEW_TIMELINE_INCIDENTS_H

#include "query/summary.h"

struct step_incidents {
	/* The caller sets these. */
	u32 boot;
	struct dates uptimes;

	char *text; /* or NULL */
	u32 nr_marks;
};

/* A boot's @steps are together, and in the order of time. */
void timeline_incidents_place(struct step_incidents *steps, u32 nr_steps,
			      const struct summary *summary, const struct selection *selection);
/* Frees @steps too. */
void timeline_incidents_free(struct step_incidents *steps, u32 nr_steps);

#endif
