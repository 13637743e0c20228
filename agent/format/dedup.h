/* SPDX-License-Identifier: GPL-2.0 */
/*
 * format/dedup.h: picks, from blocks that may repeat each other, a set that counts each window
 * once.
 */
#ifndef FORMAT_DEDUP_H
#define FORMAT_DEDUP_H

#include "profile/window.h"

struct candidate {
	u64 offset; /* or any other number that rises through a file */
	u64 last_offset; /* beyond @offset if it stands for a run of windows */
	u32 file;
	bool suspect; /* there is damage before it in its file, so its names may be lost */
	bool marked;
	bool chosen;
	u64 stream;
	u64 group; /* those of different groups are no rivals */
	u64 nr_windows;
	size_t first_range;
	size_t nr_ranges;
};

struct dedup {
	VEC(struct candidate) candidates;
	VEC(struct range) ranges;
	u64 left_out; /* windows that only came merged with others that are counted already */
};

/* Returns the candidate, which the next call may move. */
struct candidate *dedup_add(struct dedup *dedup, const struct window_id *id, u32 file, u64 offset,
			    bool suspect);
/*
 * The same for an unmarked block, except that one which follows on from the last candidate joins
 * that as a run. So memory goes by files rather than windows. A run may overlap no other candidate.
 */
void dedup_extend(struct dedup *dedup, const struct window_id *id, u32 file, u64 offset,
		  bool suspect);
/* Drops all candidates of the files with a run that does overlap, and flags those in @dropped. */
void dedup_drop_contested(struct dedup *dedup, bool *dropped);
/*
 * Chooses the finest blocks, unless a merged one holds more windows than the finer ones that it
 * overlaps, or as many and is sound where they are suspect. Marked blocks only fill what
 * unmarked ones leave. Leaves only the chosen candidates, ordered by file and offset.
 */
void dedup_choose(struct dedup *dedup);
void dedup_free(struct dedup *dedup);

#endif
