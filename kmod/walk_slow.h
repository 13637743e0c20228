/* SPDX-License-Identifier: GPL-2.0 */
/*
 * walk_slow.h: finishes the walk of a user stack where walk_fast.h has stopped: at code that has to
 * be looked up, a signal's frame, generated code, or a page that faults. It also records why a
 * stack is incomplete.
 *
 * Context: as for stack_copy.h.
 */
#ifndef FIELDPROF_WALK_SLOW_H
#define FIELDPROF_WALK_SLOW_H

#include "walk_state.h"

/* Goes on from @cpu's cursor, completes the record, and returns its size. */
u32 walk_slow_finish(struct walker_cpu *cpu, struct ring *ring, struct fieldprof_frames *frames,
		     const struct pt_regs *regs);

#endif
