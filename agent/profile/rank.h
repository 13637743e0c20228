/* SPDX-License-Identifier: GPL-2.0 */
/* profile/rank.h: numbers frames and stacks so that what a report adds up lies together. */
#ifndef PROFILE_RANK_H
#define PROFILE_RANK_H

#include "profile/window.h"

/*
 * By binary and place, so that each function's are neighbours. Returns an array by ID, to free().
 */
u32 *rank_frames(const struct dict *dict);

/*
 * The stacks of @rows, depth first, so that all below one call are neighbours. Each entry of
 * @stacks begins with a struct stack. With no @frame_ranks, a caller's calls go by their frames'
 * IDs. Returns an array by ID, to free().
 */
u32 *rank_stacks(const struct id_table *stacks, const u32 *frame_ranks,
		 const struct id_table *rows);

#endif
