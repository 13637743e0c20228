/* SPDX-License-Identifier: GPL-2.0 */
/* page/time_steps.h: cuts any span of windows into as many steps of time as a chart has room for. */
#ifndef PAGE_TIME_STEPS_H
#define PAGE_TIME_STEPS_H

#include "query/stack_sums.h"

#define STEPS_MAX 240

struct time_step {
	s64 index; /* of its time, in steps on the chronology's axis; windows of no boot share -1 */
	struct dates place; /* on that axis */
	u32 tag; /* a string that stands for it among the intake's keys */
	u32 reboots;
	struct summary summary;
};

struct window_middle {
	u32 boot;
	s64 ns;
};

struct steps {
	struct chronology chronology;
	VEC(struct window_middle) middles;
	u64 step_ns; /* 0 until the first window is added */
	struct table all; /* of struct time_step */
	struct table boots;
	struct summary whole; /* keeps the events that were only counted */
	key_vec keys; /* the step, and then the thread's name */
	u32_vec places; /* of each in time, from steps_finish() */
	u32_vec order; /* the reverse */
};

/* Also makes an intake keep the rows of each step apart. @steps must not move. */
void steps_init(struct steps *steps, struct intake_config *config);
void steps_free(struct steps *steps);
void steps_finish(struct steps *steps);

/* @place is below steps->order.len. */
const struct time_step *steps_at(const struct steps *steps, u32 place);
u32 steps_place_of(const struct steps *steps, const struct intake *intake,
		   const struct stack_sum *sum);

#endif
