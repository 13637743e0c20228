/* SPDX-License-Identifier: GPL-2.0 */
/* query/culprits.h: tells a wait's time by thread, and by the functions that their authors know. */
#ifndef QUERY_CULPRITS_H
#define QUERY_CULPRITS_H

#include "query/location.h"
#include "query/wait_list.h"

/* Strings. An inlined helper's name alone would not say whose work it did. */
struct function_name {
	u32 outer; /* ID_NONE if there is no function */
	u32 inlined; /* the one within it that is meant, or ID_NONE */
};

struct culprit {
	u32 task; /* ID_NONE for an idle CPU */
	bool blocked; /* as in struct meanwhile */
	struct function_name function; /* none for the rest of the task's time */
	u32 callee; /* the system's function in which most of that was spent, or ID_NONE */
	u64 ns;
};

typedef VEC(struct culprit) culprit_vec;

/* Such as "[truncated]", but not "[kernel]+0x10". */
bool location_is_mark(const struct locations *locations, u32 location);
bool location_is_kernel(const struct locations *locations, u32 location);
/* Whether it is of the kernel, the C library or the like, rather than the program's own. */
bool location_is_system(const struct locations *locations, u32 location);

/* The innermost function that is the program's own, if any. */
struct function_name own_function(struct locations *locations, u32 stack);
/*
 * What a wait at @stack is of. The perf source calls most waits sleeps, and the module knows not
 * every kind of lock, but the stack may tell.
 */
enum context context_by_stack(struct locations *locations, u32 stack, enum context recorded);
bool stack_waits_for_timer(struct locations *locations, u32 stack);
/* The deepest function that has most of the time of @wait's thread within its run, if any. */
struct function_name busiest_function(struct locations *locations, const struct listed_wait *wait);
/* Replaces @culprits with all the known time within @wait, the largest first. */
void culprits_find(struct locations *locations, const struct listed_wait *wait,
		   culprit_vec *culprits);

#endif
