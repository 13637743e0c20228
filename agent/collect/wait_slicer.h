/* SPDX-License-Identifier: GPL-2.0 */
/* collect/wait_slicer.h: deals a saved interval out to the slices of a mark. */
#ifndef COLLECT_WAIT_SLICER_H
#define COLLECT_WAIT_SLICER_H

#include "collect/wait_history.h"

struct wait_slicer {
	const struct saved_interval *saved;
	struct dict *dict;
	struct window whole;
};

/* Adds the interval's names to @dict, which is to be that of the slices. */
void wait_slicer_init(struct wait_slicer *slicer, const struct saved_interval *saved,
		      struct dict *dict);
void wait_slicer_free(struct wait_slicer *slicer);
/*
 * Gives the next of the interval's slices its rows of waiting, its trace, and the long waits that end in
 * it. The last gets the threads' sums. The slices' nanoseconds add up exactly to the interval's.
 */
void wait_slicer_fill(struct wait_slicer *slicer, struct window *slice);

#endif
