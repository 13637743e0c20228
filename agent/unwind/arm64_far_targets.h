/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/arm64_far_targets.h: marks the places in arm64 code that a later function branches back to.
 *
 * Each begins a function, or lies in the cold part of one. The linker puts those parts first, where
 * they would pass for more of the function before them until their own is reached.
 */
#ifndef UNWIND_ARM64_FAR_TARGETS_H
#define UNWIND_ARM64_FAR_TARGETS_H

#include "unwind/code_map.h"

/* Zero it. */
struct far_targets {
	u32 at;
	u32 prologues[2]; /* the last one before @at, and the one before that */
	/* Or 0: the first function that has a cold part. Those of unseen functions lie before it too. */
	u32 cold_end;
};

/* Returns whether there is more to do, once it has spent *@budget. */
bool far_targets_mark(struct far_targets *scan, struct code_map *map, int *budget);

#endif
