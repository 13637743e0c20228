/* SPDX-License-Identifier: GPL-2.0 */
/* profile/merge.h: adds windows up, across dictionaries, and folds them down. Totals stay exact. */
#ifndef PROFILE_MERGE_H
#define PROFILE_MERGE_H

#include "profile/window.h"

#define MERGE_MAX_NOTES 16

/* Translates IDs from one dictionary to another, which may be the same. Both may grow meanwhile. */
struct dict_copier {
	struct dict *to;
	const struct dict *from;
	u32_vec ids[DICT_TABLES]; /* by ID in @from; 0 until it is copied */
};

void dict_copier_init(struct dict_copier *copier, struct dict *to, const struct dict *from);
void dict_copier_free(struct dict_copier *copier);
u32 dict_copy(struct dict_copier *copier, enum dict_table table, u32 id);
struct window_event window_event_copy(const struct window_event *event, struct dict_copier *copier);
/* Initialises @copy. */
void window_copy(struct window *copy, const struct window *from, struct dict_copier *copier);

/* What a dictionary or a window has allocated, near enough. */
size_t dict_memory_bytes(const struct dict *dict);
size_t window_memory_bytes(const struct window *window);

/* Leaves a window as window_init() does, but keeps its memory. */
void window_clear(struct window *window);

/*
 * Adds @from, whose IDs are of copier->from, to @sum, whose IDs are of copier->to. Rows and totals
 * keep only those of @keys that @from has; give the same @keys each time.
 *
 * A @sum without ranges takes on @from's stream, origin and times. Any other widens its ranges and
 * times, and gains @from's notes, up to MERGE_MAX_NOTES. Events are matched by value, and counters
 * by name.
 *
 * Returns false, with @sum as it was, if the two differ in stream, keys or any property but notes,
 * if their ranges overlap, if a sum would pass 2^64, or if the result would pass a WINDOW_MAX_*.
 */
bool window_merge(struct window *sum, const struct window *from, struct dict_copier *copier,
		  u32 keys);

/*
 * Keeps the heaviest rows, and folds the rest until at most @max_rows are left. A folded row gives
 * up its callers for a FRAME_OTHER; if it is still rare, its innermost frame too; and then its task.
 * Samples and counts stay exact for each event, context and CPU, so one row for each is the least.
 */
void window_fold(struct window *window, struct dict *dict, u32 max_rows);

/*
 * Replaces @dict with one that holds only what @window uses, and renumbers the window. That is how
 * folding frees memory. Every other ID of @dict becomes meaningless.
 */
void window_renew_dict(struct window *window, struct dict *dict);
/* Folds and renews until the two take at most @max_bytes, or nothing is left to fold. */
void window_shrink(struct window *window, struct dict *dict, size_t max_bytes);

#endif
