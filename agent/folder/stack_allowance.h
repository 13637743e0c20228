/* SPDX-License-Identifier: GPL-2.0 */
/*
 * folder/stack_allowance.h: keeps a file to an allowance of bytes, by thinning the stacks that are
 * new to it.
 *
 * Most of a file is call paths that are sampled once and never again. One that the file has spelt
 * out before costs no more than a leaf, and so is always kept.
 */
#ifndef FOLDER_STACK_ALLOWANCE_H
#define FOLDER_STACK_ALLOWANCE_H

#include "profile/copy.h"

/* Starts zeroed. */
struct stack_allowance {
	s64 spent_bytes; /* beyond the allowances so far */
};

/*
 * As window_copy(), into a file's dictionary, with @allowance_bytes more to spend. What the copy
 * then takes must go to stack_allowance_pay().
 */
void stack_allowance_copy(struct stack_allowance *allowance, struct window *copy,
			  const struct window *window, struct dict_copier *copier,
			  u64 allowance_bytes);
void stack_allowance_pay(struct stack_allowance *allowance, u64 size_bytes);

#endif
