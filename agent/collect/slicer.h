/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/slicer.h: cuts an interval, which is what the recorder hands over about once a second,
 * into windows of 100 ms. Samples go where their time says. Totals and counters are read only once
 * an interval, so each slice gets an equal share, and the shares add up exactly.
 */
#ifndef COLLECT_SLICER_H
#define COLLECT_SLICER_H

#include "base/units.h"
#include "profile/window.h"

#define SLICE_NS (100 * NS_PER_MS)

/* Each slice gets @each of a sum, and the first @extra one more. */
struct share {
	u64 each;
	u32 extra;
};

struct slicer {
	const struct window *interval;
	VEC(struct row) rows; /* by slice */
	VEC(struct share) shares; /* in the order in which a slice takes them */
	size_t next_share;
	size_t next_row;
	u32 next;
	u32 count;
};

/* Borrows @interval, whose rows have their slice's number in place of a CPU. Waits are left out. */
void slicer_init(struct slicer *slicer, const struct window *interval);
void slicer_free(struct slicer *slicer);

static inline bool slicer_is_done(const struct slicer *slicer)
{
	return slicer->next == slicer->count;
}

/* Fills in an empty window, but for its ID. The last one takes all that is left of the interval. */
void slicer_cut(struct slicer *slicer, struct window *slice);

#endif
