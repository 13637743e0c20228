/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/flow_trial.h: tries out the claim that code begins at some place with some frame.
 *
 * A trial follows every branch from there, and gives each instruction that it reaches a frame in
 * the map. It stops at calls, since what follows one that never returns may be anything. It fails
 * if the code does what no function would with that frame, such as return with sp astray.
 */
#ifndef UNWIND_FLOW_TRIAL_H
#define UNWIND_FLOW_TRIAL_H

#include "unwind/code_map.h"

enum trial_kind {
	TRIAL_CALLED, /* a function is known to begin here, so odd ways to end are no failure */
	TRIAL_ENTRY, /* one may begin here */
	TRIAL_BODY, /* this may be more of a function */
	TRIAL_PROOF, /* goes on past calls, but only until it has SEEN_PROOF */
};

/* What speaks for a trial that has not failed. */
#define SEEN_PROLOGUE BIT(0)
#define SEEN_RETURN BIT(1)
#define SEEN_CALL BIT(2)
#define SEEN_TAIL_CALL BIT(3)
#define SEEN_JUMP BIT(4) /* to who knows where */
#define SEEN_JOIN BIT(5) /* with the inside of a function that was there before */
#define SEEN_PROOF BIT(6) /* a return through a saved address, or a join, bears out a frame */
#define SEEN_LENGTH BIT(7) /* more code without fault than a proof has time for */
#define SEEN_LOST_PC BIT(8) /* a call with the return address not saved */

struct flow_path {
	u32 at;
	u16 frame;
	bool is_case; /* of a switch, or its default */
};

struct trampoline {
	u32 start;
	u32 end;
	const struct fieldprof_rule *rule;
};

/* Zero it, and set the first group of fields. */
struct flow_trial {
	struct code_map *map;
	/* As positions: all the file's code, and whether the window stops short of the end of this. */
	u32 code_start;
	u32 code_bytes;
	bool window_is_cut;
	/* As far as is known of the function that a trial may add to. */
	u32 function_start, function_end;

	u32 work; /* by all trials so far, in units of about a hundred instructions */

	/* Of the last trial. */
	enum trial_kind kind;
	u32 seen;
	bool began_with_pc;
	bool has_joined; /* any code with the same frame, if only its own */
	u32 bytes; /* of code */
	u32 start, end; /* around all the code that it found */
	u32 goto_frame; /* at a computed goto, or 0 */
	u32_vec leads; /* where calls return to, and where the functions begin that are called */
	struct trampoline trampoline;

	VEC(struct flow_path) paths;
	VEC(struct flow_path) paths_after_calls;
	struct flow_run *run;
	u32 run_start;
	u32 paths_before_run;
	u32 work_limit;
	u32 dead_case; /* where the one case begins that has been let off */
	bool is_unbalanced;
};

/*
 * Returns false, with the map as it was, if the trial fails. Otherwise the caller commits or undoes
 * the map's changes.
 */
bool flow_trial_run(struct flow_trial *trial, enum trial_kind kind, u32 at, u32 frame);
void flow_trial_free(struct flow_trial *trial);

#endif
