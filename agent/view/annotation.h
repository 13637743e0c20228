/* SPDX-License-Identifier: GPL-2.0 */
/* view/annotation.h: where the samples fell inside the functions of one name. */
#ifndef VIEW_ANNOTATION_H
#define VIEW_ANNOTATION_H

#include "query/stack_sums.h"

struct hit {
	u64 address;
	const struct stack_sum *sum;
};

struct annotation {
	struct function function;
	u32 dso;
	u32 symbol;
	VEC(struct hit) hits; /* by address */
	struct u128 samples; /* of all events */
};

typedef VEC(struct annotation) annotation_vec;

/*
 * Appends one for each sampled function called @name, the most sampled first. A C++ name needs no
 * parameters. They borrow from @sums. Fails if there is none, or no file says where any lies.
 */
int annotations_find(annotation_vec *annotations, const struct stack_sums *sums, const char *name,
		     struct error *err);
void annotations_free(annotation_vec *annotations);

#endif
