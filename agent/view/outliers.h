/* SPDX-License-Identifier: GPL-2.0 */
/* view/outliers.h: which boards, or firmware versions or the like, differ most from the rest. */
#ifndef VIEW_OUTLIERS_H
#define VIEW_OUTLIERS_H

#include "output/result_table.h"
#include "query/histogram.h"

/*
 * The first of the histogram's keys tells the members apart, and the others are what they are
 * compared by. It goes by the event that most have. Fails unless two members have samples.
 */
int outliers_print(const struct histogram *hist, enum format format, FILE *out, struct error *err);

#endif
