/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profile/thin.h: makes a window smaller without moving any share. Totals stay exact.
 *
 * Rare threads lose their names first. Then a sample of whole stacks stands for the rest, whose
 * counts by process and instruction go to the window's leaves. Those are thinned last of all.
 */
#ifndef PROFILE_THIN_H
#define PROFILE_THIN_H

#include "profile/window.h"

/* Room is counted in leaves. This much still names every function that has 1% of a window. */
#define THIN_LEAST_ROOM 768

u64 window_room(const struct window *window);

/*
 * Thins @window's rows and waits to about @room. One row for each event, CPU and context is the
 * least. A trace takes no room, and stays: it is kept whole or not at all.
 */
void window_thin(struct window *window, struct dict *dict, u64 room);
/* Thins only its stacks. */
void window_thin_stacks(struct window *window, const struct dict *dict, u32 max_rows);

/*
 * Initialises the rows and leaves of @thinned, as those of @window with about @max_rows left of
 * the rows that are not @spared, which is by row and may be NULL.
 */
void window_sample_stacks(struct window *thinned, const struct window *window,
			  const struct dict *dict, const bool *spared, u32 max_rows);

/* Thins and renews until the two take at most @max_bytes, or THIN_LEAST_ROOM is left. */
void window_shrink(struct window *window, struct dict *dict, size_t max_bytes);

#endif
