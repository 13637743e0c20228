/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/gap_filler.h: goes through a map in order, and finds out what the code is that no branch
 * leads to: what follows a call, a new function, a case of a computed goto, or a landing pad.
 */
#ifndef UNWIND_GAP_FILLER_H
#define UNWIND_GAP_FILLER_H

#include "unwind/flow_trial.h"

/* What is known of the function that the cursor is in. Frames are numbers, or 0. */
struct open_function {
	u32 start;
	u32 end; /* of its code so far */
	u32 scouted_to; /* ahead of the cursor, what follows each call has been tried up to here */
	u32 first_ambiguous; /* or 0: see @ambiguous_at */
	bool has_later_case; /* just proven, behind a gap */
	u32 goto_frame; /* at a computed goto, wherever that is */
	u32 jump_frame; /* at the last jump before the cursor, and at the last call */
	u32 call_frame;
};

struct lead_behind {
	u32 at;
	u32 function_start; /* of the code that leads there */
};

/* Zero it, and set up @trial. */
struct gap_filler {
	struct flow_trial trial;
	struct code *code; /* for the caller to set before each advance */
	bool has_landing_pads; /* may have some that no table tells of */
	u32 start; /* what lies before is of no interest */
	u32 cold_end; /* any code before it may be the cold part of a function that is not in the map */
	u32 cursor;
	u32 ambiguous_at; /* the last gap that could be more of a function, but need not be */
	bool is_thumb;
	/* What lies just behind the cursor could not be made out, so this may be any byte. */
	bool is_lost;
	u32 next_insn; /* while lost, by decoding straight on */
	bool next_follows_end;
	u32 work_at_success; /* of the last trial that was kept */
	struct open_function function;
	VEC(struct lead_behind) leads_behind;
	VEC(struct trampoline) trampolines;
};

/* The file's entry point, which in a library may be an ordinary function. Call it first. */
void gap_filler_add_entry(struct gap_filler *filler, u32 at);

/*
 * These two return whether there is more to do, once the trials' work has come to @work_limit.
 * The first moves the cursor back to the start of a function, and the second on to @end.
 */
bool gap_filler_back_up(struct gap_filler *filler, u32 work_limit);
bool gap_filler_advance(struct gap_filler *filler, u32 end, u32 work_limit);

void gap_filler_free(struct gap_filler *filler);

#endif
