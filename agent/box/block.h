/* SPDX-License-Identifier: GPL-2.0 */
/* box/block.h: reads the samples of one block of the black box, up to the first that is unsound. */
#ifndef BOX_BLOCK_H
#define BOX_BLOCK_H

#include "fieldprof_blackbox.h"
#include "format/bytes.h"

#define NS_PER_US 1000ULL
/* About 70 years. In nanoseconds it is still a time that a recording can hold. */
#define BOX_MAX_US (1ULL << 51)
#define BOX_MAX_KERNEL_FRAMES (1 + FIELDPROF_MAX_KERNEL_FRAMES)
#define BOX_MAX_USER_FRAMES (1 + FIELDPROF_MAX_USER_FRAMES)

struct box_frame {
	u32 place; /* enum fieldprof_box_place, and never the first of those */
	u64 value;
};

struct box_task {
	bool is_known;
	u32 pid;
	u32 tid;
	char comm[FIELDPROF_COMM_BYTES + 1];
	char process[FIELDPROF_COMM_BYTES + 1];
};

/* It has a kernel frame unless it is of user code, and then a user frame. */
struct box_sample {
	u64 time_us;
	u64 events;
	u32 count;
	u8 context;
	bool is_panic;
	u8 kernel_end;
	u8 user_end;
	const struct box_task *task; /* NULL if the block has named none */
	u32 nr_kernel;
	u32 nr_user;
	struct box_frame
		frames[BOX_MAX_KERNEL_FRAMES + BOX_MAX_USER_FRAMES]; /* the kernel's first */
};

struct box_block {
	struct fieldprof_box_block header;
	bool is_broken; /* it has ended at a record that was torn or damaged */
	struct cursor records;
	u32 check;
	u32 nr_frames; /* so far */
	u32 place; /* the last that a step of this sample gave */
	struct box_sample sample;
	struct box_task tasks[FIELDPROF_BOX_TASK_SLOTS];
	struct box_frame history[FIELDPROF_BOX_HISTORY];
};

/* Borrows @data, which is longer than a header. Returns false unless that is sound and of this run. */
bool box_block_open(struct box_block *block, u32 salt, const u8 *data, size_t len);
/* Fills in block->sample, or returns false at the end. */
bool box_block_next(struct box_block *block);

#endif
