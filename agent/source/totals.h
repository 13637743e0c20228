/* SPDX-License-Identifier: GPL-2.0 */
/* source/totals.h: what each counter has added up to, and how much that has grown. */
#ifndef SOURCE_TOTALS_H
#define SOURCE_TOTALS_H

#include "fieldprof_netlink.h"
#include "base/vec.h"

typedef VEC(struct fieldprof_total) total_vec;

/* How often the event happened while it had a counter, which must have been for some time. */
double total_per_second(const struct fieldprof_total *total);
/* Sets @growth to what each of @now has gained since *@before, which then becomes a copy of it. */
void totals_advance(total_vec *before, const total_vec *now, total_vec *growth);

#endif
