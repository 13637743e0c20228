/* SPDX-License-Identifier: GPL-2.0 */
/*
 * page/time_steps.h: cuts any span of windows into as many steps of time as a chart has room for.
 */
#ifndef PAGE_TIME_STEPS_H
#define PAGE_TIME_STEPS_H

#include "query/stack_sums.h"

#define STEPS_MAX 240

struct time_step {
	s64 index; /* of its time, in steps on the boot order's axis; windows of no boot share -1 */
	struct dates place; /* on that axis */
	u32 tag; /* a string that stands for it among the sums' keys */
	u32 reboots;
	struct summary summary;
};

struct window_middle {
	u32 boot;
	s64 ns;
};

struct time_steps {
	struct boot_order boot_order;
	VEC(struct window_middle) middles;
	u64 step_ns; /* 0 until the first window is added */
	struct id_table all; /* of struct time_step */
	struct id_table boots;
	struct summary whole; /* keeps the events that were only counted */
	sort_key_vec keys; /* the step, and then the thread's name */
	u32_vec places; /* of each in time, from time_steps_finish() */
	u32_vec order; /* the reverse */
};

/* Also makes the sums keep the rows of each step apart. @steps must not move. */
void time_steps_init(struct time_steps *steps, struct stack_sums_config *config);
void time_steps_free(struct time_steps *steps);
void time_steps_finish(struct time_steps *steps);

/* @place is below steps->order.len. */
const struct time_step *time_steps_at(const struct time_steps *steps, u32 place);
u32 time_steps_place_of(const struct time_steps *steps, const struct stack_sums *sums,
			const struct stack_sum *sum);

#endif
