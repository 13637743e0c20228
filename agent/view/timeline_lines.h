/* SPDX-License-Identifier: GPL-2.0 */
/* view/timeline_lines.h: what was done in each step of a timeline, by the values of some keys. */
#ifndef VIEW_TIMELINE_LINES_H
#define VIEW_TIMELINE_LINES_H

#include "query/stack_sums.h"

struct timeline_line {
	u32 step; /* its number */
	const u32 *values; /* of the keys */
	struct u128 samples; /* of all events but those of waiting */
	struct u128 count; /* of the first such event that the step has samples of */
	struct u128 step_count; /* the same, of all the step's lines */
	struct group_times times;
	char *top; /* its busiest functions, or NULL */
	unsigned int nr_top;
	u32 waits_in; /* the function in which it was blocked longest, or ID_NONE */
};

struct timeline_lines {
	VEC(struct timeline_line) all; /* by step, and in each the busiest first */
	struct id_table numbers;
	const struct dict *dict;
	size_t nr_keys;
};

/*
 * The first key of @sums is a tag that holds a number below @nr_steps. The lines go by the @nr_keys
 * after that. If there is one more, it is the symbol, and a line names up to @max_top functions.
 */
void timeline_lines_init(struct timeline_lines *lines, const struct stack_sums *sums, u32 nr_steps,
			 size_t nr_keys, unsigned int max_top);
void timeline_lines_free(struct timeline_lines *lines);

#endif
