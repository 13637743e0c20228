/* SPDX-License-Identifier: GPL-2.0 */
/* record/stacks.h: joins a sample's kernel and user frames into one stack of the dictionary. */
#ifndef RECORD_STACKS_H
#define RECORD_STACKS_H

#include "record/framer.h"
#include "unwind/walker.h"

/* A sample's sections. Any may be NULL. */
struct sections {
	const struct fieldprof_counts *counts;
	const struct fieldprof_frames *kernel;
	const struct trail *user;
	const struct fieldprof_stack *stack;
};

struct stacker {
	struct dict *dict;
	struct tracker *tracker;
	struct framer *framer;
	struct walker *walker;
	u32 own_pid; /* whose user stack is not walked; 0 if samples carry no stacks */
};

/* Narrows @span to the time in which the same addresses mean the same stack. */
u32 stack_of_sample(const struct stacker *stacker, const struct fieldprof_sample *sample,
		    const struct sections *sections, struct span *span);

#endif
