/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/x86_trial.h: tries out the claim that x86-64 code has some frame at some place.
 *
 * Only one depth of the stack leads to a ret with the return address on top, or joins code whose
 * frame is known. So a path that does either proves the frame that it began with, as does the
 * prologue push %rbp; mov %rsp, %rbp.
 */
#ifndef UNWIND_X86_TRIAL_H
#define UNWIND_X86_TRIAL_H

#include "base/id_table.h"
#include "base/vec.h"
#include "unwind/x86_decode.h"

#define X86_STACK_ALIGNMENT 16
#define X86_ENTRY_DEPTH 8
#define X86_RECORD_DEPTH 16 /* of a frame pointer, and of the rbp that is saved there */
#define X86_FP_LOST (-1)

/* Depths are below the CFA. It has no padding, and is compared as bytes. */
struct x86_frame {
	int sp; /* 0 if it is not known */
	int saved_fp; /* 0 while rbp is the caller's */
	u16 has_frame_pointer;
	u16 is_outermost;
};

#define X86_BEGINS (1U << 0) /* an instruction does, if the window is decoded straight on */
#define X86_CALLED (1U << 1)
#define X86_POINTED_TO (1U << 2)
#define X86_TARGET (1U << 3) /* of a branch */
#define X86_FUNCTION (1U << 4)
#define X86_RETURNS (1U << 5) /* the function that begins here can */
#define X86_FAR_TARGET (1U << 6) /* of a branch back from another region */
#define X86_AFTER_COLD_CALL (1U << 7) /* one that a branch from another region has led to */
#define X86_DEAD_END (1U << 8) /* some call of this function is the last that its caller has */

struct x86_cell {
	u16 frame; /* its number before the instruction that has this byte; or 0 */
	u16 region; /* counts the called functions up to here */
	u16 flags : 15;
	u16 is_inside : 1; /* this is not its first */
};

struct x86_path {
	u32 at;
	u32 frame;
	u32 callee; /* for a path that begins after a call; or X86_NOWHERE */
};

/* What speaks for a trial that has not failed. */
#define X86_SEEN_PROOF (1U << 0)
#define X86_SEEN_RETURN (1U << 1)
#define X86_SEEN_JOIN (1U << 2) /* with the inside of other code */
#define X86_SEEN_ALIGNED_CALL (1U << 3) /* with rsp a multiple of 16, as the ABI asks */
#define X86_SEEN_JUMP (1U << 4) /* through a register */
#define X86_SEEN_FAULT_PAST_CALL (1U << 5) /* in what is no other function */
#define X86_SEEN_ALIGNED_JUMP (1U << 6) /* through a register, with rsp a multiple of 16 */
#define X86_SEEN_ABI_CALL (1U << 7) /* an aligned one, of what may need that */
#define X86_SEEN_MISALIGNED_CALL (1U << 8) /* before a probe has passed any */
#define X86_SEEN_DOUBT (X86_SEEN_FAULT_PAST_CALL | X86_SEEN_MISALIGNED_CALL)

struct x86_trial {
	struct code_window window;
	struct x86_cell *cells;
	struct id_table frames;
	u32 entry_frame;
	u32 cold_end; /* before it may lie cold parts of functions that are not in the window */
	u32 work; /* instructions followed by all trials so far */

	/* Of the last trial. */
	u32 seen;
	VEC(struct x86_path) after_calls;
	VEC(struct x86_path) far_defaults; /* of switches, which it has not followed */

	bool is_certain;
	bool has_had_frame;
	bool has_had_frame_pointer;
	u32 start_frame;
	u32 work_limit;
	VEC(struct x86_path) paths;
	u32_vec changes; /* the instructions that have got a frame */
};

void x86_trial_init(struct x86_trial *trial, struct code *code, struct address_range range);
void x86_trial_free(struct x86_trial *trial);

/* Returns the frame's number, or 0 if there are too many. */
u32 x86_add_frame(struct x86_trial *trial, struct x86_frame frame);

static inline struct x86_frame x86_frame(const struct x86_trial *trial, u32 number)
{
	return *(const struct x86_frame *)id_table_at(&trial->frames, number);
}

/* Outside the window there are none. */
static inline u32 x86_flags(const struct x86_trial *trial, u32 at)
{
	return at < trial->window.len ? trial->cells[at].flags : 0;
}

u32 x86_skip_padding(const struct x86_trial *trial, u32 from);

/* A branch that does is a tail call, or goes between the hot and the cold part of a function. */
static inline bool x86_leaves_region(const struct x86_trial *trial, u32 from, u32 to)
{
	return to >= trial->window.len || trial->cells[from].region != trial->cells[to].region;
}

/*
 * Gives a frame to all that branches lead to from @at, up to the calls. Returns false, with no
 * change, if that cannot be right. With @is_certain, a path that does something odd merely ends.
 */
bool x86_trial_run(struct x86_trial *trial, u32 at, u32 frame, bool is_certain);
/* The same, but it goes on past calls until it has a proof, and leaves nothing but @seen. */
bool x86_trial_probe(struct x86_trial *trial, u32 at, u32 frame);

#endif
