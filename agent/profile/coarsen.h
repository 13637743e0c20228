/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profile/coarsen.h: joins rows that differ in little that matters. Counts by process and stack
 * stay as they are. Neither does anything to a window whose sums could wrap.
 */
#ifndef PROFILE_COARSEN_H
#define PROFILE_COARSEN_H

#include "profile/window.h"

/* So many threads keep their names in a window that is short of room. */
#define POOL_NAMED_THREADS 64
#define POOL_ANCESTRIES 128
#define POOL_LEAST_COMMANDS 16

/*
 * All but the @keep busiest become their process's OTHER_NAME. Main threads stay besides. As many
 * command lines stay, and the rest become OTHER_NAME too. So do the ancestors in a rare ancestry.
 */
void window_pool_threads(struct window *window, struct dict *dict, u32 keep);

/*
 * An event with many periods gets counts of its own, or a hot stack would be many light rows.
 * An exact row then joins the estimated one of the same key, if there is one.
 */
void window_pool_periods(struct window *window, const struct dict *dict);

#endif
