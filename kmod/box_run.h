/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box_run.h: the layout of the black box, the header of this run, and the earlier runs that were
 * found in the RAM.
 */
#ifndef FIELDPROF_BOX_RUN_H
#define FIELDPROF_BOX_RUN_H

#include <linux/sizes.h>
#include <linux/types.h>

#include "fieldprof_blackbox.h"

#define BOX_BLOCK_BYTES SZ_4K

struct box_array {
	u32 offset;
	u32 count;
};

/* All but @found is constant after box_run_init(). */
struct box_run {
	struct box_array objects, symbols, blocks;
	u32 salt;
	u32 kernel_stamp;
	unsigned long anchor;
	u8 id[16];
	/* Of the earlier runs whose headers stay in the RAM. */
	unsigned int nr_earlier;
	u32 earlier_salts[FIELDPROF_BOX_RUNS - 1];
	u32 latest_salt; /* of the last run before this one */
	void *found; /* a copy of the RAM as it was, or NULL if it held no run or they are dropped */
};

extern struct box_run box_run;

/* Context: process, with the RAM mapped. */
int box_run_init(void);
/* Leaves the RAM as it was found, unless those runs have been dropped. Nothing may be writing. */
void box_run_exit(void);

/* Context for these: process, one caller at a time. */

void box_run_drop_found(void);
void box_run_set_notes(const void *notes, u32 bytes);
/* Erases this run, unless a panic follows. */
void box_run_end_in_order(void);
/* Context: also a panic. */
void box_run_end(enum fieldprof_box_end end, const char *message);

/* Context: any. */
u64 box_time_us(void);
__le64 box_realtime_us(void);

#endif
