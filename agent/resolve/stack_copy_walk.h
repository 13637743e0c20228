/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/stack_copy_walk.h: walks a copy of a user stack, by the tables that the module uses. */
#ifndef RESOLVE_STACK_COPY_WALK_H
#define RESOLVE_STACK_COPY_WALK_H

#include "resolve/files.h"

/* The ways in which a walk can end here, beyond those of enum fieldprof_walk_end. */
enum {
	WALK_PAST_COPY = FIELDPROF_WALK_ENDS, /* the next word is too far up to have been copied */
	WALK_AT_HOLE, /* or lies behind a page that could not be read */
	WALK_OFF_SIGNAL_STACK, /* or is in the stack that a signal interrupted, which was not copied */
	WALK_NO_MAPPING, /* the source has not told what lies at the next address */
	WALK_NO_TIME, /* the module's for one sample ran out */
	WALK_NO_TABLE, /* it was not ready in time */
	WALK_OWN, /* the agent's, which the module leaves out while the agent lags behind */
	WALK_NO_ROOM, /* the module left it out, so that its ring would last until the agent ran */
	WALK_SWITCH, /* the kernel was replacing the thread's registers */
	WALK_KERNEL, /* the module found no caller of the kernel's code */
	WALK_KERNEL_CHAIN, /* the kernel's chain ends there, or cannot be trusted */
};

struct copy_walk {
	u64 frames[FIELDPROF_MAX_USER_FRAMES]; /* the innermost first */
	size_t depth;
	unsigned int end;
	u64 stop; /* the frame at which it ended, unless it is whole */
	u64 doubtful_link; /* as in struct fieldprof_link; or 0 */
	bool source_lacks_table; /* of the frame at which the copy begins */
	const bool *pending; /* with WALK_NO_TABLE, what it could wait for; or NULL */
};

/* Adds to the frames that @walk has already. @mappings may be NULL. */
void copy_walk_run(struct copy_walk *walk, struct files *files, const struct fieldprof_stack *stack,
		   const struct fieldprof_mappings *mappings);

#endif
