/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profile/wait_finder.h: makes a window's waits out of traces. It remembers who had each CPU lately,
 * so that it can explain a wait which began in an earlier trace.
 */
#ifndef PROFILE_WAIT_FINDER_H
#define PROFILE_WAIT_FINDER_H

#include "profile/waits.h"

struct wait_finder;

/*
 * @room is as for waits_keep_longest(). It remembers @history runs and samples of each CPU. With
 * @knows_outsiders, the traces show every task that had a CPU, so the rest of its time was idle.
 */
struct wait_finder *wait_finder_new(u32 room, u32 history, bool knows_outsiders);
/* Takes NULL. */
void wait_finder_free(struct wait_finder *finder);

typedef bool wait_filter(void *context, const struct span *span);

/*
 * From now on, only the waits and runs that @wanted accepts can be among the longest, and all are
 * explained. Otherwise dormant ones are not, nor blocks that last through a whole window.
 */
void wait_finder_set_filter(struct wait_finder *finder, wait_filter *wanted, void *context);

/*
 * Takes the trace that follows the last, and adds to @waits. Only time from @start_ns on goes into
 * the threads' sums. A span comes with SPAN_GOES_ON only in the last trace for one @waits.
 * A trace that has dropped something shows no idle time.
 */
void wait_finder_add(struct wait_finder *finder, const struct trace *trace, u64 start_ns,
		     struct waits *waits);
/* Moves what it remembers to another dictionary. The next trace must be for other waits. */
void wait_finder_renumber(struct wait_finder *finder, struct dict_copier *copier);

#endif
