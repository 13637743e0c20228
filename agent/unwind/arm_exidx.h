/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/arm_exidx.h: the unwind tables of ARM's exception handling ABI. */
#ifndef UNWIND_ARM_EXIDX_H
#define UNWIND_ARM_EXIDX_H

#include "unwind/frame_state.h"

/* How many entries begin at or before @address. */
u32 arm_exidx_count(struct code *code, u32 address);
/* Where an entry's code begins. Returns false if there are not that many. */
bool arm_exidx_start(struct code *code, u32 index, u32 *address);

/*
 * The frame in the body of the function that holds @address. It does not hold in a prologue or an
 * epilogue. "Cannot unwind" gives false, for the linker says so of all code without tables.
 */
bool arm_exidx_frame(struct code *code, u32 address, bool is_thumb, struct frame_layout *frame);

#endif
