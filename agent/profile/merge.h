/* SPDX-License-Identifier: GPL-2.0 */
/* profile/merge.h: adds windows up, across dictionaries. Totals stay exact. */
#ifndef PROFILE_MERGE_H
#define PROFILE_MERGE_H

#include "profile/copy.h"

#define MERGE_MAX_NOTES 16
/* For waits_keep_longest(). */
#define MERGE_WAITS_ROOM 8

/* Leaves a window as window_init() does, but keeps its memory. */
void window_clear(struct window *window);

/*
 * Adds @from, whose IDs are of copier->from, to @sum, whose IDs are of copier->to. Rows and totals
 * keep only those of @keys that @from has; give the same @keys each time.
 *
 * A @sum without ranges takes on @from's stream, origin and times. Any other widens its ranges and
 * times, and gains @from's notes, up to MERGE_MAX_NOTES. Events are matched by value, and counters
 * by name. Waits are added, and the longest kept. The result has no trace.
 *
 * Returns false, with @sum as it was, if the two differ in stream, keys or any property but notes,
 * if their ranges overlap, if a sum would pass 2^64, or if the result would pass a WINDOW_MAX_*.
 */
bool window_merge(struct window *sum, const struct window *from, struct dict_copier *copier,
		  u32 keys);

#endif
