/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profile/pivotal_sampling.h: a weighted, unbiased sample of rows, by Deville and Tille's pivotal
 * method.
 *
 * Heavy rows stay as they are. The light ones meet in turn, and each two throw dice for their joint
 * weight, at odds that leave both with what they had on average. So totals stay exact, any sum of
 * rows is right on average however often it is thinned, and a sum of neighbours is off by about
 * one row at most.
 */
#ifndef PROFILE_PIVOTAL_SAMPLING_H
#define PROFILE_PIVOTAL_SAMPLING_H

#include "profile/window.h"

struct pivotal_plan {
	/* About so many are kept; at least one for each event, CPU, period and context. */
	u32 max_rows;
	u64 seed;
	const u32 *ranks; /* by key.stack: the order in which they meet in a task; may be NULL */
	const struct dict *dict; /* of the tasks; NULL if there are none */
	const bool *spared; /* by row: stays, and does not count; may be NULL */
	/* Gets each exact row that is dropped or becomes an estimate; may be NULL. */
	void (*displace)(void *context, const struct row *row);
	void *context;
};

/*
 * Each event and CPU has the same say. The kinds of wait together have as much, in equal parts,
 * however much longer threads sleep than they wait for locks. Tasks, or else processes,
 * keep their totals too if they are few, and busy processes always do. Initialises @thinned, which
 * is a copy if a total of @rows is too near to wrapping.
 */
void pivotal_thin(struct id_table *thinned, const struct id_table *rows,
		  const struct pivotal_plan *plan);

#endif
