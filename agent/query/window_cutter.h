/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/window_cutter.h: cuts a window that has a trace into pieces, at any nanosecond.
 *
 * A piece's rows are made anew from the trace. What only the whole window knows is shared out:
 * counts of events by the samples in each piece, and the rest by time.
 */
#ifndef QUERY_WINDOW_CUTTER_H
#define QUERY_WINDOW_CUTTER_H

#include "profile/trace.h"

/* How much of one of the window's totals its samples stand for. */
struct total_weight {
	const struct window_total *by; /* the total whose samples it goes by; NULL for time */
	double whole;
	double done; /* in the pieces so far */
};

struct window_cutter {
	const struct window *whole;
	const struct dict *dict;
	u64 start_ns; /* of the first piece */
	struct trace *rest; /* from there on; its spans are by start */
	size_t next_sample;
	size_t next_span;
	VEC(struct span) open; /* that reach past the last piece */
	VEC(struct total_weight) weights; /* as the window's totals */
	struct window piece;
};

/* Sums from a trace that lacks something would be wrong. */
static inline bool window_can_be_cut(const struct window *window)
{
	return window->trace && !window->trace->dropped;
}

/* Borrows @whole. The first piece begins at @start_ns, which lies within it. */
void window_cutter_init(struct window_cutter *cutter, const struct window *whole,
			const struct dict *dict, u64 start_ns);
void window_cutter_free(struct window_cutter *cutter);

/* The next piece, which lasts until the next call. It has a trace, and no waits. */
struct window *window_cutter_next(struct window_cutter *cutter, u64 end_ns);

#endif
