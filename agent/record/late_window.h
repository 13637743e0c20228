/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record/late_window.h: cuts a window that has ended far too late into the ones that were due.
 *
 * Samples go where their time says. Totals and counters were read only at the end, so each piece
 * gets an equal share. A ring loses samples once it is full, so the last pieces get the losses.
 */
#ifndef RECORD_LATE_WINDOW_H
#define RECORD_LATE_WINDOW_H

#include "profile/window.h"

struct late_window {
	struct window whole; /* has the rows, and what is left of the totals and counters */
	u64 slice_ns;
	u32 slices; /* of each piece but the last */
	u32 next;
	u32 count;
	u32 next_row;
	u64 usual_samples; /* of a piece, lost ones too */
};

/* Takes the sums out of @window, whose rows have their slice's number in place of a CPU. */
void late_window_init(struct late_window *late, struct window *window, u64 slice_ns, u32 slices,
		      u32 count, u64 nr_samples);
void late_window_free(struct late_window *late);

/* Puts the next piece's sums and end in @window, which is empty and starts where that does. */
void late_window_cut(struct late_window *late, struct window *window);

#endif
