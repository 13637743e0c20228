/* SPDX-License-Identifier: GPL-2.0 */
/* box_writer.h: encodes one CPU's samples, and writes each to that CPU's block of the black box. */
#ifndef FIELDPROF_BOX_WRITER_H
#define FIELDPROF_BOX_WRITER_H

#include "box_names.h"
#include "box_run.h"

#define BOX_RECENT_BITS 9

/* The samples of one block have all this in common. */
struct box_source {
	u32 feed;
	u32 event_type;
	u64 event_config;
	u32 event_flags;
	struct file_ids *files;
};

/* Of the current task. The fields are as in fieldprof_blackbox.h. */
struct box_sample {
	u64 time_us;
	u64 period;
	u32 count;
	u8 context; /* with FIELDPROF_BOX_PANIC */
	u8 kernel_end, user_end;
	u32 nr_kernel, nr_user;
	u64 kernel[1 + FIELDPROF_MAX_KERNEL_FRAMES];
	u64 user[1 + FIELDPROF_MAX_USER_FRAMES];
};

struct box_task {
	pid_t pid, tid;
	char comm[FIELDPROF_COMM_BYTES], process[FIELDPROF_COMM_BYTES];
};

/* Starts out zeroed. */
struct box_writer {
	u32 block; /* its offset, or 0 */
	u32 used; /* bytes of that */
	u32 feed;
	u64 block_us;

	/* What the block's next record builds on. */
	u32 check;
	u64 time_us;
	u64 period;
	const struct box_task *task;
	unsigned long known_tasks; /* a bit for each of @tasks */
	u32 position; /* counts the frames in @history */
	u32 modules_generation;

	/* Of the record that is being made. */
	u8 *at;
	u32 place;
	int symbol_budget;

	struct box_task tasks[FIELDPROF_BOX_TASK_SLOTS];
	u16 recent[1 << BOX_RECENT_BITS]; /* by a frame's hash: the position where it last was */
	u64 history[FIELDPROF_BOX_HISTORY];
	u8 record[BOX_BLOCK_BYTES];
	u64 scratch[BOX_FILE_SCRATCH_BYTES / sizeof(u64)];
};

/* Context: as for box_names.h, on the writer's CPU, and one call at a time. */
void box_writer_add(struct box_writer *writer, const struct box_source *source,
		    const struct box_sample *sample);

/* For a writer that has been interrupted for good. */
static inline void box_writer_recover(struct box_writer *writer)
{
	writer->used = BOX_BLOCK_BYTES;
}

#endif
