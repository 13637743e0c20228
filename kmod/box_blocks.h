/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box_blocks.h: hands the black box's blocks to the CPUs in turn. So a busy CPU gets the room that an
 * idle one leaves, and the samples of all reach about as far back.
 */
#ifndef FIELDPROF_BOX_BLOCKS_H
#define FIELDPROF_BOX_BLOCKS_H

#include "box_run.h"

/* Keeps the last blocks of each earlier run from being taken. Context: the module's loading. */
void box_blocks_init(void);
/* Gives those up. */
void box_blocks_drop_earlier(void);

/*
 * Gives back the block at @offset, unless that is 0, and takes the oldest that is free. Fills in the
 * check and the sequence of @header, and writes it there. Returns its offset, or 0 if other CPUs have
 * them all. Context: any.
 */
u32 box_blocks_next(u32 offset, struct fieldprof_box_block *header);

#endif
