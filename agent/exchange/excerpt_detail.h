/* SPDX-License-Identifier: GPL-2.0 */
/*
 * exchange/excerpt_detail.h: the order in which an excerpt gives up detail, as a ladder of steps
 * that each make it a little smaller. docs/reference/storage.md describes it.
 */
#ifndef EXCHANGE_EXCERPT_DETAIL_H
#define EXCHANGE_EXCERPT_DETAIL_H

#include "profile/window.h"

/* How windows are kept. Each later level merges them into spans that hold those of the one before. */
enum time_level {
	TIME_TRACED,
	TIME_UNMERGED,
	TIME_WHOLE = 18,
};

/* Windows reach a level in so many steps, those that matter most last. */
#define STEPS_PER_LEVEL 16

struct excerpt_detail {
	u32 time_steps;
	u32 room; /* for window_thin() */
};

/* Stacks are thinned only once windows have reached @thinning_level. */
struct excerpt_ladder {
	u64 max_bytes;
	u32 thinning_level;
};

/* Step 0 is full detail. Returns false, with the least detail, if @step is past the last. */
bool excerpt_detail_at(const struct excerpt_ladder *ladder, u32 step,
		       struct excerpt_detail *detail);

/* The number of the span that a window is merged into, at a @level above TIME_UNMERGED. */
u64 excerpt_span_of(const struct window *window, bool marked, u32 level);

/* The highest level that any window has. */
static inline u32 excerpt_top_level(const struct excerpt_detail *detail)
{
	return (detail->time_steps + STEPS_PER_LEVEL - 1) / STEPS_PER_LEVEL;
}

/* That, or the one below for a window whose @rank, from 0 to STEPS_PER_LEVEL - 1, is high. */
static inline u32 excerpt_level_of(const struct excerpt_detail *detail, u32 rank)
{
	return (detail->time_steps + STEPS_PER_LEVEL - 1 - rank) / STEPS_PER_LEVEL;
}

/* Whether a snapshot keeps a thread in that state. */
bool excerpt_keeps_thread(const struct excerpt_detail *detail, enum context context);
/* Whether it keeps waits and snapshots at all. */
bool excerpt_keeps_extras(const struct excerpt_detail *detail);

#endif
