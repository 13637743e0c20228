/* SPDX-License-Identifier: GPL-2.0 */
/* profile/fold.h: makes a window smaller by folding rare rows together. Totals stay exact. */
#ifndef PROFILE_FOLD_H
#define PROFILE_FOLD_H

#include "profile/window.h"

/*
 * Keeps the heaviest rows, and folds the rest until at most @max_rows are left. A folded row gives
 * up its callers for a FRAME_OTHER; if it is still rare, its innermost frame too; and then its task.
 * Samples and counts stay exact for each event, context and CPU, so one row for each is the least.
 */
void window_fold(struct window *window, struct dict *dict, u32 max_rows);

/* Folds and renews until the two take at most @max_bytes, or nothing is left to fold. */
void window_shrink(struct window *window, struct dict *dict, size_t max_bytes);

#endif
