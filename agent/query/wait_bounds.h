/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/wait_bounds.h: how noisy a window's rows of waits can be. A row has only the number and the
 * sum of its waits, and one of them may be nearly all of that; the window's longest set a limit.
 */
#ifndef QUERY_WAIT_BOUNDS_H
#define QUERY_WAIT_BOUNDS_H

#include "profile/window.h"

struct wait_bounds {
	struct id_table threads;
	u64 others_ns[CONTEXTS]; /* for the threads that are not known; 0 if there is no limit */
};

void wait_bounds_init(struct wait_bounds *bounds);
void wait_bounds_free(struct wait_bounds *bounds);
void wait_bounds_set(struct wait_bounds *bounds, const struct window *window);
/* The most that the squares of the lengths of @row's waits can add up to. */
double wait_bounds_squares(const struct wait_bounds *bounds, const struct row *row);

#endif
