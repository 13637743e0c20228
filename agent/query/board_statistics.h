/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/board_statistics.h: the board's load, clock, temperature and so on, from the collector's
 * sums.
 */
#ifndef QUERY_BOARD_STATISTICS_H
#define QUERY_BOARD_STATISTICS_H

#include "query/summary.h"

struct board_statistic {
	const char *name;
	const char *unit;
	const char *sum; /* a counter's name */
	const char *divisor; /* another's; NULL for the duration in seconds */
	double scale;
	double offset;
};

/* Ended by one with no name. */
extern const struct board_statistic board_statistics[];

/* NaN if the board did not say. */
double board_statistic_value(const struct board_statistic *statistic,
			     const struct summary *summary);
/* Whether a counter is the collector's own, rather than the user's. */
bool board_statistic_owns_counter(const char *name);

#endif
