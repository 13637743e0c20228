// SPDX-License-Identifier: GPL-2.0
#include "unwind/code_scan.h"
#include "unwind/x86_trial.h"

#define MAX_FRAMES 0xffff
#define MAX_DEPTH (1 << 28)
#define MAX_TRIAL_WORK 100000
#define MAX_PROBE_WORK 20000
#define MAX_PADDING_BYTES 64
#define MAX_DISPATCH_INSNS 8

enum step {
	STEP_ON,
	STEP_END,
	STEP_FAIL
};

void x86_trial_init(struct x86_trial *trial, struct code *code, struct address_range range)
{
	*trial = (struct x86_trial){};
	code_window_load(&trial->window, code, range);
	trial->cells = mem_zalloc(trial->window.len + 1, sizeof(*trial->cells));
	id_table_init(&trial->frames, sizeof(struct x86_frame), sizeof(struct x86_frame));
	x86_add_frame(trial, (struct x86_frame){ .sp = -1 }); /* so that no real one is 0 */
	trial->entry_frame = x86_add_frame(trial, (struct x86_frame){ .sp = X86_ENTRY_DEPTH });
}

void x86_trial_free(struct x86_trial *trial)
{
	code_window_free(&trial->window);
	free(trial->cells);
	id_table_free(&trial->frames);
	vec_free(&trial->after_calls);
	vec_free(&trial->far_defaults);
	vec_free(&trial->paths);
	vec_free(&trial->changes);
}

u32 x86_add_frame(struct x86_trial *trial, struct x86_frame frame)
{
	return trial->frames.len < MAX_FRAMES ? id_table_add(&trial->frames, &frame) : 0;
}

static void undo_after(struct x86_trial *trial, size_t kept)
{
	while (trial->changes.len > kept) {
		struct x86_cell *cell = &trial->cells[trial->changes.at[--trial->changes.len]];

		do
			*cell = (struct x86_cell){ .region = cell->region, .flags = cell->flags };
		while ((++cell)->is_inside);
	}
}

/* Returns false if the return address has left the stack. */
static bool set_depth(struct x86_frame *frame, s64 depth)
{
	frame->sp = depth > 0 && depth < MAX_DEPTH ? depth : 0;
	if (frame->sp && frame->saved_fp > frame->sp) {
		frame->saved_fp = X86_FP_LOST;
		frame->has_frame_pointer = false;
	}
	return depth >= X86_ENTRY_DEPTH;
}

static bool move_sp(struct x86_frame *frame, int up)
{
	return !frame->sp || set_depth(frame, (s64)frame->sp - up);
}

static void clobber_fp(struct x86_frame *frame)
{
	frame->has_frame_pointer = false;
	frame->saved_fp = frame->saved_fp ?: X86_FP_LOST;
}

static bool pop_fp(struct x86_frame *frame)
{
	clobber_fp(frame);
	if (frame->sp && frame->sp == frame->saved_fp)
		frame->saved_fp = 0;
	return move_sp(frame, 8);
}

static bool sp_from_fp(struct x86_frame *frame, int up)
{
	frame->sp = frame->has_frame_pointer ? X86_RECORD_DEPTH : 0;
	return move_sp(frame, up);
}

/* Returns as set_depth() does. */
static bool execute(struct x86_frame *frame, const struct x86_insn *insn)
{
	if (frame->is_outermost)
		return true;
	if (insn->clobbers_sp)
		frame->sp = 0;
	if (insn->clobbers_fp)
		clobber_fp(frame);
	switch (insn->action) {
	case X86_MOVE_SP:
		return move_sp(frame, insn->number);
	case X86_PUSH_FP:
		move_sp(frame, -8);
		frame->saved_fp = frame->saved_fp ?: frame->sp;
		return true;
	case X86_POP_FP:
		return pop_fp(frame);
	case X86_FP_FROM_SP:
		clobber_fp(frame);
		frame->has_frame_pointer = frame->sp == X86_RECORD_DEPTH &&
					   frame->saved_fp == X86_RECORD_DEPTH;
		return true;
	case X86_SP_FROM_FP:
		return sp_from_fp(frame, insn->number);
	case X86_LEAVE:
		return sp_from_fp(frame, 0) && pop_fp(frame);
	default:
		return true;
	}
}

static enum step end_oddly(const struct x86_trial *trial)
{
	return trial->is_certain ? STEP_END : STEP_FAIL;
}

/* By a return or a tail call. */
static enum step leave_function(struct x86_trial *trial, struct x86_frame frame, u32 seen)
{
	if (!frame.sp)
		return STEP_END;
	if (frame.sp != X86_ENTRY_DEPTH)
		return end_oddly(trial);
	trial->seen |= seen | X86_SEEN_PROOF;
	return STEP_END;
}

static bool is_new(const struct x86_trial *trial, u32 at)
{
	vec_for_each(change, &trial->changes)
		if (*change == at)
			return true;
	return false;
}

static enum step join(struct x86_trial *trial, u32 at, u32 number)
{
	const struct x86_cell *cell = &trial->cells[at];
	struct x86_frame old = x86_frame(trial, cell->frame), new = x86_frame(trial, number);

	if (cell->is_inside ||
	    (cell->frame != number && !(old.has_frame_pointer && new.has_frame_pointer)))
		return new.is_outermost ? STEP_END : STEP_FAIL;
	if (trial->seen & X86_SEEN_JOIN || !(new.sp || new.has_frame_pointer))
		return STEP_END;
	/* A loop is consistent with any depth. */
	trial->work += trial->changes.len / 32;
	if (!is_new(trial, at))
		trial->seen |= X86_SEEN_PROOF | (cell->flags & X86_FUNCTION ? 0 : X86_SEEN_JOIN);
	return STEP_END;
}

static bool claim(struct x86_trial *trial, u32 at, u32 bytes, u32 frame)
{
	for (u32 i = 1; i < bytes; i++)
		if (trial->cells[at + i].frame)
			return false;
	for (u32 i = 0; i < bytes; i++) {
		trial->cells[at + i].frame = frame;
		trial->cells[at + i].is_inside = i > 0;
	}
	vec_push(&trial->changes, at);
	return true;
}

static void add_path(struct x86_trial *trial, u32 at, u32 frame)
{
	if (at < trial->window.len)
		vec_push(&trial->paths, (struct x86_path){ at, frame, X86_NOWHERE });
}

/* The branches that part a new thread from its parent get their rule from scan_x86_64(). */
static enum step system_call(struct x86_trial *trial, u32 next, u32 number)
{
	const struct code_window *window = &trial->window;
	u32 child;

	if (number != trial->entry_frame)
		return STEP_ON;
	if (window_has(window, next, X86_MUSL_CLONE)) {
		add_path(trial, x86_decode(window, next + 2).target, number);
		child = next + 4;
	} else if (x86_is_glibc_clone(window, next)) {
		add_path(trial, x86_decode(window, next + 3).target, number);
		add_path(trial, next + 7, number);
		child = next + 8;
	} else {
		return STEP_ON;
	}
	add_path(trial, child, x86_add_frame(trial, (struct x86_frame){ .is_outermost = true }));
	return STEP_END;
}

/* A case that is taken for a function may push arguments, but is then misaligned at its call. */
static bool follows_epilogue(const struct x86_trial *trial)
{
	return trial->has_had_frame &&
	       (trial->start_frame != trial->entry_frame || !trial->after_calls.len ||
		trial->seen & X86_SEEN_ALIGNED_CALL);
}

u32 x86_skip_padding(const struct x86_trial *trial, u32 from)
{
	u32 at = from;

	while (at - from < MAX_PADDING_BYTES &&
	       x86_decode(&trial->window, at).action == X86_PADDING)
		at += x86_decode(&trial->window, at).bytes;
	return at;
}

/*
 * A default that cannot happen has no code, so the branch that guards the switch's table lands on
 * whatever follows the function or its cold part.
 */
static bool is_far_default(struct x86_trial *trial, u32 next, u32 target)
{
	if (target >= trial->window.len)
		return false;
	for (u32 i = 0; i < MAX_DISPATCH_INSNS; i++, trial->work++) {
		struct x86_insn insn = x86_decode(&trial->window, next);

		if (insn.action >= X86_CALL)
			return insn.action == X86_JUMP_REGISTER &&
			       (x86_leaves_region(trial, next, target) ||
				x86_flags(trial, target) & (X86_CALLED | X86_FUNCTION) ||
				x86_skip_padding(trial, target) != target);
		next += insn.bytes;
	}
	return false;
}

static enum step transfer(struct x86_trial *trial, const struct x86_insn *insn, u32 next,
			  u32 number)
{
	struct x86_frame frame = x86_frame(trial, number);
	bool is_aligned = frame.sp && frame.sp % X86_STACK_ALIGNMENT == 0;

	switch (insn->action) {
	case X86_SYSTEM_CALL:
		return system_call(trial, next, number);
	case X86_CALL:
		if (is_aligned)
			trial->seen |= X86_SEEN_ALIGNED_CALL;
		if (is_aligned && !(x86_flags(trial, insn->target) & X86_RETURNS))
			trial->seen |= X86_SEEN_ABI_CALL;
		vec_push(&trial->after_calls, (struct x86_path){ next, number, insn->target });
		return STEP_END;
	case X86_BRANCH:
		if (is_far_default(trial, next, insn->target))
			vec_push(&trial->far_defaults,
				 (struct x86_path){ insn->target, number, X86_NOWHERE });
		else
			add_path(trial, insn->target, number);
		return STEP_ON;
	case X86_JUMP:
		add_path(trial, insn->target, number);
		return STEP_END;
	case X86_JUMP_REGISTER:
		trial->seen |= X86_SEEN_JUMP | (is_aligned ? X86_SEEN_ALIGNED_JUMP : 0);
		if (frame.sp == X86_ENTRY_DEPTH && follows_epilogue(trial))
			trial->seen |= X86_SEEN_PROOF;
		return STEP_END;
	case X86_JUMP_GLOBAL:
		/* The lazy binder's stub has pushed its arguments. */
		return frame.sp == X86_ENTRY_DEPTH ? leave_function(trial, frame, 0) : STEP_END;
	case X86_RETURN:
		return leave_function(trial, frame, X86_SEEN_RETURN);
	case X86_TRAP:
		return STEP_END;
	default:
		return STEP_ON;
	}
}

static enum step step(struct x86_trial *trial, struct x86_path *path)
{
	struct x86_frame before = x86_frame(trial, path->frame), frame = before;
	struct x86_insn insn;

	if (++trial->work > trial->work_limit || !path->frame)
		return STEP_FAIL;
	if (path->at >= trial->window.len)
		return STEP_END;
	if (trial->changes.len && trial->cells[path->at].flags & X86_CALLED &&
	    path->at != trial->changes.at[0])
		return leave_function(trial, frame, 0);
	if (trial->cells[path->at].frame)
		return join(trial, path->at, path->frame);
	insn = x86_decode(&trial->window, path->at);
	if (insn.action == X86_INVALID)
		return end_oddly(trial);
	if (!claim(trial, path->at, insn.bytes, path->frame))
		return STEP_FAIL;
	trial->has_had_frame |= frame.sp > X86_ENTRY_DEPTH;
	trial->has_had_frame_pointer |= frame.has_frame_pointer;
	/* V8's code pops its return address to drop its arguments. */
	if (!execute(&frame, &insn))
		return trial->has_had_frame_pointer && !before.saved_fp ? STEP_END :
									  end_oddly(trial);
	if (frame.has_frame_pointer && !before.has_frame_pointer)
		trial->seen |= X86_SEEN_PROOF;
	if (memcmp(&frame, &before, sizeof(frame)) != 0)
		path->frame = x86_add_frame(trial, frame);
	path->at += insn.bytes;
	return path->frame ? transfer(trial, &insn, path->at, path->frame) : STEP_FAIL;
}

/* As x86_trial_run(), on top of the changes so far. */
static bool follow(struct x86_trial *trial, u32 at, u32 frame)
{
	size_t nr_changes = trial->changes.len, nr_calls = trial->after_calls.len;
	enum step result = STEP_END;
	u32 seen = trial->seen;

	trial->paths.len = 0;
	add_path(trial, at, frame);
	while (trial->paths.len && result != STEP_FAIL) {
		struct x86_path path = trial->paths.at[--trial->paths.len];

		do
			result = step(trial, &path);
		while (result == STEP_ON);
	}
	if (result != STEP_FAIL)
		return true;
	undo_after(trial, nr_changes);
	trial->after_calls.len = nr_calls;
	trial->seen = seen;
	return false;
}

static void begin(struct x86_trial *trial, u32 frame, bool is_certain, u32 max_work)
{
	trial->seen = 0;
	trial->start_frame = frame;
	trial->has_had_frame = trial->has_had_frame_pointer = false;
	trial->is_certain = is_certain;
	trial->work_limit = trial->work + max_work;
	trial->changes.len = trial->after_calls.len = trial->far_defaults.len = 0;
}

bool x86_trial_run(struct x86_trial *trial, u32 at, u32 frame, bool is_certain)
{
	begin(trial, frame, is_certain, MAX_TRIAL_WORK);
	return follow(trial, at, frame);
}

/*
 * With a bare frame, a call that never returns would lead into the next function without a fault.
 */
static bool may_pass_call(const struct x86_trial *trial, struct x86_path path)
{
	u32 at = x86_skip_padding(trial, path.at);

	return !(x86_flags(trial, at) & (X86_CALLED | X86_FAR_TARGET)) &&
	       x86_decode(&trial->window, at).action != X86_INVALID &&
	       (x86_frame(trial, path.frame).sp != X86_ENTRY_DEPTH ||
		x86_flags(trial, path.callee) & X86_RETURNS);
}

/* GCC does not align the stack for a leaf that it can see. */
static bool has_misaligned_call(const struct x86_trial *trial, size_t first)
{
	for (size_t i = first; i < trial->after_calls.len; i++)
		if (x86_frame(trial, trial->after_calls.at[i].frame).sp % X86_STACK_ALIGNMENT &&
		    !(x86_flags(trial, trial->after_calls.at[i].callee) & X86_RETURNS))
			return true;
	return false;
}

/* If the call never returns, the next function may follow. That is not held against the trial. */
static void pass_call(struct x86_trial *trial, struct x86_path path)
{
	size_t nr_changes = trial->changes.len, nr_calls = trial->after_calls.len;
	u32 seen = trial->seen;

	if (follow(trial, path.at, path.frame)) {
		if (trial->seen & X86_SEEN_PROOF || !has_misaligned_call(trial, nr_calls) ||
		    x86_frame(trial, path.frame).sp % X86_STACK_ALIGNMENT)
			return;
	} else if (!follow(trial, path.at, trial->entry_frame)) {
		seen |= X86_SEEN_FAULT_PAST_CALL;
	}
	undo_after(trial, nr_changes);
	trial->after_calls.len = nr_calls;
	trial->seen = seen;
}

bool x86_trial_probe(struct x86_trial *trial, u32 at, u32 frame)
{
	begin(trial, frame, false, MAX_PROBE_WORK);
	if (!follow(trial, at, frame))
		return false;
	if (has_misaligned_call(trial, 0))
		trial->seen |= X86_SEEN_MISALIGNED_CALL;
	for (size_t i = 0; i < trial->after_calls.len && !(trial->seen & X86_SEEN_PROOF); i++)
		if (may_pass_call(trial, trial->after_calls.at[i]))
			pass_call(trial, trial->after_calls.at[i]);
	undo_after(trial, 0);
	return true;
}
