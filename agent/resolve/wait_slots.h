/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/wait_slots.h: the frames that one CPU's records refer to by a struct fieldprof_wait. */
#ifndef RESOLVE_WAIT_SLOTS_H
#define RESOLVE_WAIT_SLOTS_H

#include "resolve/sample_sections.h"

struct wait_slot {
	/* As wait_stack_known() gave it for these two; or ID_NONE. */
	u32 stack;
	u64 ip;
	u64 kernel_changed_ns;

	u32 bytes; /* 0 in a free slot */
	u64 sections[2 * (1 + FIELDPROF_MAX_WAIT_FRAMES)]; /* of kernel and user frames */
};

struct wait_slots {
	struct wait_slot at[FIELDPROF_WAIT_SLOTS];
	u64 whole[(sizeof(struct fieldprof_sample) + sizeof(struct fieldprof_switch) +
		   FIELDPROF_MAX_TASK_BYTES + sizeof(struct wait_slot)) /
		  sizeof(u64)];
};

/*
 * For a sample that has a wait's section: fills its slot, or takes the frames from there. Returns
 * the sample with its frames, which @sections then describe, until the next call; or NULL if it is
 * malformed. *@slots starts out as NULL, and is for free().
 */
const struct fieldprof_sample *wait_slots_follow(struct wait_slots **slots,
						 const struct fieldprof_sample *sample,
						 struct sections *sections);
/* Must follow a change of the dictionary. Takes NULL. */
void wait_slots_forget_stacks(struct wait_slots *slots);

#endif
