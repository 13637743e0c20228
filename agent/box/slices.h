/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box/slices.h: cuts the time of a black box into windows, so that no sample counts twice.
 *
 * Each slice lies either within a stored window or outside all of them. In the first case it takes
 * one of that window's numbers, and readers then prefer the window, unless they are asked for the
 * mark. The other slices make a new stream.
 */
#ifndef BOX_SLICES_H
#define BOX_SLICES_H

#include "base/units.h"
#include "box/stored.h"

#define BOX_SLICE_NS (100 * NS_PER_MS)
/* A quiet board's box may hold days. Slices are ten times as long after each so many, from the end. */
#define BOX_SLICES_OF_A_LENGTH 1200

typedef VEC(struct window) box_slice_vec;

/* Fills @slices, in order and without gaps, with windows that have only their times and IDs. */
void box_slices_cut(box_slice_vec *slices, const struct box_stored *stored, u64 start_ns,
		    u64 end_ns);
void box_slices_free(box_slice_vec *slices);

#endif
