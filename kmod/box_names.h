/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box_names.h: sees that the black box has the files, modules and kernel functions that its latest
 * samples lie in.
 *
 * Context: an overflow handler or a panic, with interrupts off, unless a function says otherwise.
 */
#ifndef FIELDPROF_BOX_NAMES_H
#define FIELDPROF_BOX_NAMES_H

#include "box_file.h"

/* What a sample may spend on the kernel's symbols, in look-ups of a few thousand instructions. */
#define BOX_SYMBOL_BUDGET 6

struct box_place {
	u32 place; /* enum fieldprof_box_place */
	u64 value;
	bool lacks_name; /* for want of budget */
};

/* Context: process. box_names_exit() must follow even if this fails. */
int box_names_init(void);
void box_names_exit(void);

/* For an entry of a kernel stack. */
struct box_place box_names_kernel(unsigned long address, int *budget);
/* For a frame of the sample in hand. @scratch has BOX_FILE_SCRATCH_BYTES. */
struct box_place box_names_user(u64 frame, struct file_ids *files, u32 feed, void *scratch);

#endif
