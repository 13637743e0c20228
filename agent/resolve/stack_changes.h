/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/stack_changes.h: gives a sample that has a struct fieldprof_changes its stack back. */
#ifndef RESOLVE_STACK_CHANGES_H
#define RESOLVE_STACK_CHANGES_H

#include "resolve/sample_sections.h"

/* Of one CPU. It is one allocation, to free(). */
struct kept_stack;

/*
 * Allocates *@kept if that is NULL. Returns the whole sample, which lasts until the next call, with
 * @sections found anew; or NULL if it is malformed.
 */
const struct fieldprof_sample *stack_changes_follow(struct kept_stack **kept,
						    const struct fieldprof_sample *sample,
						    struct sections *sections);

#endif
