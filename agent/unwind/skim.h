/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/skim.h: passes quickly over the instructions that have no bearing on the frame.
 *
 * That is most of them, and decoding them in full would take several times as long. A skimmer need
 * know only the commonest encodings, for it may stop at any instruction. It forms no constants.
 */
#ifndef UNWIND_SKIM_H
#define UNWIND_SKIM_H

#include "unwind/code_map.h"

#define SKIM_MAX_TARGETS 16
/* In place of the registers that an instruction writes. */
#define SKIM_STOP U32_MAX

struct skim {
	u32 at; /* without INSN_THUMB; the skimmer moves it on */
	u32 *cell; /* for @at */
	u32 frame; /* for each cell passed. One with any flag but CELL_TARGET ends the skim. */
	/* BIT()s of the registers that may not be written, and of those whose values matter. */
	u32 guarded;
	u32 watched; /* the skimmer clears those that are written */
	/* Of the conditional branches that were passed. */
	u32 nr_targets;
	u32 targets[SKIM_MAX_TARGETS];
};

void skim_arm(struct decoder *decoder, struct skim *skim);
void skim_arm64(struct decoder *decoder, struct skim *skim);
void skim_thumb(struct decoder *decoder, struct skim *skim);

static inline u32 unless_watched(u32 watched, u32 source, u32 written)
{
	return watched >> source & 1 ? SKIM_STOP : written;
}

static inline bool skim_add_target(struct skim *skim, u32 target)
{
	if (skim->nr_targets == SKIM_MAX_TARGETS)
		return false;
	skim->targets[skim->nr_targets++] = target;
	return true;
}

/* Returns whether the skim may go on at @cell, where another path may bring other values. */
static inline bool skim_may_pass(const struct skim *skim, u32 cell, u32 *watched)
{
	if (!cell)
		return true;
	*watched &= cell == CELL_TARGET ? skim->guarded : U32_MAX;
	return cell == CELL_TARGET;
}

#endif
