// SPDX-License-Identifier: GPL-2.0
#include "unwind/flow_edge.h"
#include "unwind/flow_run.h"
#include "unwind/skim.h"
#include "unwind/thread_start.h"

#define PROLOGUE_BYTES 24
#define NO_CONDITION 0
#define RUN_WORK 2
#define SLOW_INSN_WORK 2
#define SKIMMED_BYTES_PER_WORK 8

struct flow_run {
	struct flow_trial *trial;
	struct decoder decoder;
	struct frame_state state;
	u32 frame; /* the number of the state's */
	u32 at; /* of the instruction at hand */
	u32 previous;
	u32 unsure_until;
	u32 mcount_at; /* a call of ARM's __gnu_mcount_nc(), or 0 */
	/* After popeq {r4, lr}, the state is that for "ne", and @forked that for "eq". */
	u8 fork_condition;
	struct frame_state forked;
};

enum step {
	STEP_ON,
	STEP_END,
	STEP_FAIL
};

static enum step end_if(bool is_sound)
{
	return is_sound ? STEP_END : STEP_FAIL;
}

static u32 number_of(struct flow_run *run, struct frame_state *state)
{
	struct code_map *map = run->trial->map;

	if (state != &run->state)
		return code_map_add_frame(map, &state->frame);
	if (state->has_changed)
		run->frame = code_map_add_frame(map, &state->frame);
	state->has_changed = false;
	return run->frame;
}

static void note_read(struct flow_run *run, const struct frame_state *state,
		      const struct insn_op *op)
{
	u32 at = op->number;

	if (op->source != INSN_NONE) {
		if (!frame_state_has(state, op->source, VALUE_POSITION))
			return;
		at += state->value[op->source];
	}
	flow_mark_data(run->trial, at, op->kind == OP_READ ? op->reg : 4);
}

static inline void execute(struct flow_run *run, struct frame_state *state, const struct insn *insn)
{
	for (const struct insn_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		/* Most instructions work on values that say nothing of the frame. */
		if (op->source != INSN_NONE &&
		    !((state->known | state->in_frame) & BIT(op->source))) {
			if (op->kind < OP_STORE)
				frame_state_clobber(state, BIT(op->reg));
			continue;
		}
		if (op->kind == OP_READ || (op->kind == OP_LOAD && op->source != INSN_NONE))
			note_read(run, state, op);
		frame_state_run(state, op);
	}
	frame_state_clobber(state, insn->clobbers);
}

static void execute_perhaps(struct flow_run *run, struct frame_state *state,
			    const struct insn *insn)
{
	for (const struct insn_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->kind == OP_READ || (op->kind == OP_LOAD && op->source != INSN_NONE))
			note_read(run, state, op);
	frame_state_clobber(state, insn_written(insn));
}

/* Where the condition no longer tells the two states apart, keeps what they have in common. */
static void end_fork(struct flow_run *run)
{
	const struct insn_set *set = run->state.set;

	if (run->fork_condition && run->state.frame.sp != run->forked.frame.sp)
		frame_state_clobber(&run->state, BIT(set->sp));
	run->fork_condition = NO_CONDITION;
}

static enum step system_call(struct flow_run *run, const struct insn *insn)
{
	struct flow_trial *trial = run->trial;
	const struct insn_set *set = run->state.set;
	const struct fieldprof_rule *rule;
	u32 number = run->state.value[set->system_call_register], next = run->at + insn->bytes;
	bool is_known = frame_state_has(&run->state, set->system_call_register, VALUE_NUMBER);
	struct thread_start thread;
	struct frame_layout frame;

	frame_state_clobber(&run->state,
			    set->has_back_chain ? set->call_clobbers & ~BIT(set->lr) : BIT(0));
	/* With nothing to return to, it can only be exit. */
	if (run->state.frame.is_outermost)
		return STEP_END;
	if (!is_known)
		return STEP_ON;
	rule = set->signal_rule(number);
	if (rule) {
		trial->trampoline = (struct trampoline){ run->previous, next, rule };
		trial->seen |= SEEN_RETURN;
		return STEP_END;
	}
	if (!thread_start_find(set, run->decoder.window, number, next | run->state.frame.is_thumb,
			       &thread))
		return STEP_ON;
	frame_init_outermost(&frame, run->state.frame.is_thumb);
	flow_add_path(trial, thread.child, code_map_add_frame(trial->map, &frame));
	flow_add_path(trial, thread.parent, number_of(run, &run->state));
	run->unsure_until = thread.branch + 1;
	for (u32 at = next; set->has_thumb && at <= thread.branch; at += BIT(set->align_shift))
		code_map_mark(trial->map, at, CELL_IN_CLONE);
	return STEP_ON;
}

/* With -pg, PowerPC code saves lr and calls _mcount() before its prologue, and gets lr back. */
static bool calls_mcount(const struct frame_state *state)
{
	const struct frame_layout *frame = &state->frame;

	return state->set->has_back_chain && !frame->sp && frame_has_saved_pc(frame);
}

/* That leaves the frame as it was before the push, which may have been lr's only one. */
static void pop_lr(struct frame_state *state)
{
	const struct insn_set *set = state->set;
	struct frame_layout frame;

	frame_state_run(state, &(struct insn_op){ OP_ADD, set->sp, set->sp, sizeof(u32) });
	frame = state->frame;
	if (!frame_has_saved_pc(&frame))
		frame.holder[KEPT_PC] = set->lr;
	frame_state_load(state, &frame);
	state->has_changed = true;
}

static enum step call(struct flow_run *run, struct frame_state *state, const struct insn *insn)
{
	struct flow_trial *trial = run->trial;
	u32 next = run->at + insn->bytes, frame = run->frame;
	bool pops_lr = run->mcount_at && run->at == run->mcount_at;
	bool is_helper = insn->control == INSN_CALL_HELPER || pops_lr;
	u32 *first = code_map_cell(trial->map, run->at),
	    *last = code_map_cell(trial->map, next - 1);

	*last |= CELL_ENDS_CALL;
	frame_state_clobber(state, is_helper ? BIT(state->set->lr) : state->set->call_clobbers);
	if (!is_helper && !flow_call(trial, run->at, insn, &state->frame))
		return STEP_FAIL;
	/* A return address is looked up in its call, whose rule must hold while the callee runs. */
	if (state->has_changed) {
		frame = number_of(run, state);
		if (!frame)
			return STEP_FAIL;
		*first = (*first & ~CELL_FRAME) | frame;
		*last = (*last & ~CELL_FRAME) | frame;
	}
	if (pops_lr)
		pop_lr(state);
	if (insn->condition || is_helper)
		return STEP_ON;
	if (calls_mcount(state)) {
		run->frame = trial->map->entry_frames[false];
		frame_state_load(state, code_map_frame(trial->map, run->frame));
		return STEP_ON;
	}
	if (trial->kind == TRIAL_PROOF)
		vec_push(&trial->paths_after_calls,
			 (struct flow_path){ .at = next, .frame = frame });
	else
		vec_push(&trial->leads, next);
	return STEP_END;
}

static bool leave(struct flow_run *run, struct frame_state *state, const struct insn *insn)
{
	struct flow_trial *trial = run->trial;

	switch (insn->control) {
	case INSN_BRANCH:
		/* The branch that parts a new thread from its parent has had both its paths added. */
		return run->at + 1 == run->unsure_until ||
		       flow_branch(trial, run->at, insn, number_of(run, state));
	case INSN_SWITCH:
		return flow_switch(trial, run->at, insn, number_of(run, state));
	case INSN_RETURN:
	case INSN_JUMP:
		return flow_jump(trial, run->at, insn, state);
	case INSN_STUB_JUMP:
		if (frame_has_pc(&state->frame))
			trial->seen |= SEEN_TAIL_CALL | SEEN_RETURN;
		return trial->began_with_pc || state->frame.is_outermost;
	case INSN_TRAP:
		return true;
	default:
		return trial->kind == TRIAL_CALLED;
	}
}

static enum step step_always(struct flow_run *run, const struct insn *insn)
{
	if (insn->control == INSN_SYSTEM_CALL)
		return system_call(run, insn);
	if (flow_is_far_jump(run->trial, insn, &run->state.frame)) {
		frame_state_clobber(&run->state, BIT(run->state.set->lr));
		return end_if(flow_join(run->trial, insn->target & ~INSN_THUMB,
					number_of(run, &run->state)));
	}
	if (insn_is_call(insn))
		return call(run, &run->state, insn);
	return end_if(leave(run, &run->state, insn));
}

static enum step step_forked(struct flow_run *run, const struct insn *insn)
{
	bool is_taken = insn->condition == run->fork_condition;
	struct frame_state *state = is_taken ? &run->forked : &run->state;

	execute(run, state, insn);
	if (insn->control == INSN_NEXT)
		return STEP_ON;
	if (insn->control == INSN_SYSTEM_CALL) {
		frame_state_clobber(state, BIT(0));
		return STEP_ON;
	}
	if (insn_is_call(insn))
		return call(run, state, insn);
	if (!leave(run, state, insn))
		return STEP_FAIL;
	if (!is_taken) {
		run->state = run->forked;
		run->state.has_changed = true;
	}
	run->fork_condition = NO_CONDITION;
	return STEP_ON;
}

static enum step step_sometimes(struct flow_run *run, const struct insn *insn)
{
	bool has_effect = insn->nr_ops || insn->clobbers;

	if (run->fork_condition && (insn->condition | 1) == (run->fork_condition | 1))
		return step_forked(run, insn);
	if (insn->control == INSN_NEXT && (frame_hangs_on_fp(&run->state.frame) ||
					   !(insn_written(insn) & BIT(run->state.set->sp)))) {
		execute_perhaps(run, &run->state, insn);
		if (run->fork_condition)
			execute_perhaps(run, &run->forked, insn);
		return STEP_ON;
	}
	end_fork(run);
	if (insn_is_call(insn))
		return call(run, &run->state, insn);
	if (insn->control > INSN_CALL_HELPER && !has_effect) {
		if (!leave(run, &run->state, insn))
			return STEP_FAIL;
		return run->at + 1 == run->unsure_until ? STEP_END : STEP_ON;
	}
	if (insn->control == INSN_SYSTEM_CALL) {
		frame_state_clobber(&run->state, BIT(0));
		return STEP_ON;
	}
	run->forked = run->state;
	run->fork_condition = insn->condition;
	return step_forked(run, insn);
}

/* A second prologue is that of the next function, behind a call that never returns. */
static bool may_open_frame(struct flow_run *run)
{
	const struct frame_layout *frame = &run->state.frame;
	const struct insn_set *set = run->state.set;

	run->trial->seen |= SEEN_PROLOGUE;
	if (frame->is_outermost)
		return set->has_back_chain;
	if (set->has_back_chain)
		return !frame->has_link || (run->trial->kind <= TRIAL_ENTRY && !run->trial->bytes);
	/* Hand-written code may push lr as it would any register, but not where a run begins. */
	if (run->trial->kind <= TRIAL_ENTRY && run->at - run->trial->run_start > PROLOGUE_BYTES)
		return true;
	/* libgcc's _Unwind_Resume() and its kin copy sp, and then push lr twice. */
	return frame->holder[KEPT_PC] == set->lr &&
	       (!frame_has_saved_pc(frame) || (frame->anchor != INSN_NONE && !frame->anchor_value));
}

/*
 * With -pg, ARM code goes on from there to push lr and call __gnu_mcount_nc(), which pops it. A
 * prologue that only pushes lr has other things before its first call.
 */
static bool is_past_prologue(const struct flow_run *run)
{
	const struct flow_trial *trial = run->trial;

	if (run->state.frame.sp)
		return true;
	return trial->kind != TRIAL_BODY && !trial->bytes && run->at == trial->run_start;
}

static inline enum step step(struct flow_run *run, const struct insn *insn)
{
	if (insn->may_be_for_mcount && is_past_prologue(run))
		run->mcount_at = run->at + insn->bytes;
	else if (insn->opens_frame && !may_open_frame(run))
		return STEP_FAIL;
	if (insn->condition)
		return step_sometimes(run, insn);
	if (run->fork_condition) {
		if (insn->control == INSN_NEXT)
			execute(run, &run->forked, insn);
		else
			end_fork(run);
	}
	execute(run, &run->state, insn);
	return insn->control == INSN_NEXT ? STEP_ON : step_always(run, insn);
}

/* Returns whether the code here is to be followed again. */
static bool reopen(struct flow_run *run)
{
	struct code_map *map = run->trial->map;
	u32 frame = flow_weaker_frame(run->trial, run->at, run->frame);

	if (!frame)
		return false;
	code_map_reopen(map, run->at);
	run->frame = frame;
	frame_state_load(&run->state, code_map_frame(map, frame));
	return true;
}

/* The run has come to a cell that is not blank. */
static enum step arrive(struct flow_run *run, u32 cell, bool is_first)
{
	struct flow_trial *trial = run->trial;

	if (cell & (CELL_FRAME | CELL_TARGET))
		end_fork(run);
	if (!number_of(run, &run->state))
		return STEP_FAIL;
	if (cell & CELL_FRAME)
		return reopen(run) ? STEP_ON : end_if(flow_join(trial, run->at, run->frame));
	if (cell & CELL_DATA)
		return end_if(trial->kind == TRIAL_CALLED);
	/* Data, read as code, may run on into a function. That proves nothing. */
	if (cell & CELL_CALLED && !is_first)
		return end_if((trial->kind != TRIAL_ENTRY || trial->seen) &&
			      flow_enter(trial, run->at, run->frame));
	/* Another path may bring other values. */
	if (cell & CELL_TARGET)
		run->state.known &= run->state.in_frame;
	return STEP_ON;
}

static bool note_change(struct flow_run *run, u32 *cell)
{
	struct flow_trial *trial = run->trial;
	const struct frame_layout *frame = &run->state.frame;

	if (frame_hangs_on_fp(frame))
		*cell |= CELL_MOVES_SP;
	if (frame->sp > 0 && trial->kind != TRIAL_CALLED)
		trial->is_unbalanced = true;
	return number_of(run, &run->state) && !trial->is_unbalanced && !run->state.has_saved_spent;
}

/* Of a frame that tells of both states, if it can. */
static u32 forked_number(const struct flow_run *run)
{
	struct frame_layout frame = run->state.frame;

	frame_add_fork(&frame, &run->forked.frame, run->state.set, run->fork_condition);
	return code_map_add_frame(run->trial->map, &frame) ?: run->frame;
}

/* The instruction at hand is decoded in full. */
static enum step step_slowly(struct flow_run *run, u32 *cell)
{
	struct flow_trial *trial = run->trial;
	const struct code_map *map = trial->map;
	u32 code = run->frame |
		   (run->fork_condition || run->at < run->unsure_until ? CELL_UNSURE : 0);
	enum step result;
	struct insn insn;

	insn_decode(map->set, &run->decoder, run->at | run->state.frame.is_thumb, &insn);
	if (run->fork_condition && (insn.condition | 1) == (run->fork_condition | 1) &&
	    !insn_is_call(&insn))
		code = forked_number(run) | CELL_UNSURE;
	if (insn.bytes >> map->shift > 1) {
		if (cell[1] & (CELL_FRAME | CELL_DATA | CELL_CALLED))
			return STEP_FAIL;
		cell[1] |= code | CELL_INSIDE;
	}
	*cell |= code;
	trial->end = MAX(trial->end, run->at + insn.bytes);
	result = step(run, &insn);
	if (result == STEP_ON && run->state.has_changed && !note_change(run, cell))
		result = STEP_FAIL;
	run->previous = run->at;
	run->at += insn.bytes;
	trial->work += SLOW_INSN_WORK;
	return trial->work > trial->work_limit ? STEP_FAIL : result;
}

static inline bool skim(struct flow_run *run)
{
	struct frame_state *state = &run->state;
	struct flow_trial *trial = run->trial;
	u32 start = run->at;
	struct skim skim;

	if (!state->set->skim[0] || run->fork_condition || start < run->unsure_until ||
	    (state->frame.has_link && !state->set->has_back_chain))
		return true;
	skim.at = start;
	skim.cell = code_map_cell(trial->map, start);
	skim.frame = run->frame;
	skim.guarded = state->in_frame | state->set->pc_mask;
	skim.watched = state->known | skim.guarded;
	skim.nr_targets = 0;
	state->set->skim[state->frame.is_thumb](&run->decoder, &skim);
	state->known &= skim.watched;
	run->at = skim.at;
	trial->end = MAX(trial->end, skim.at);
	if (!skim.nr_targets)
		return true;
	/* A branch may have joined the run again already. */
	if (state->known & ~state->in_frame)
		for (u32 i = 0; i < skim.nr_targets; i++)
			if (skim.targets[i] - start < skim.at - start)
				state->known &= state->in_frame;
	return flow_conditional_branches(trial, skim.targets, skim.nr_targets, run->frame);
}

static enum step follow(struct flow_run *run)
{
	struct flow_trial *trial = run->trial;
	const struct code_map *map = trial->map;
	enum step result;

	do {
		u32 *cell;

		if (!skim(run))
			return STEP_FAIL;
		if (run->at >= map->window.len)
			return end_if(trial->window_is_cut || trial->kind == TRIAL_CALLED);
		cell = code_map_cell(map, run->at);
		result = *cell ? arrive(run, *cell, run->at == trial->run_start) : STEP_ON;
		if (result == STEP_ON)
			result = step_slowly(run, cell);
	} while (result == STEP_ON);
	return result;
}

struct flow_run *flow_run_new(struct flow_trial *trial)
{
	struct flow_run *run = mem_new(struct flow_run);

	run->trial = trial;
	run->state.set = trial->map->set;
	return run;
}

/* Only 32-bit ARM is so short of registers that a case of a switch may find a variable in lr. */
static bool is_lr_spent(const struct flow_trial *trial, u32 at)
{
	const struct code_map *map = trial->map;

	if (!trial->bytes && !map->set->has_thumb)
		return true;
	return at && *code_map_cell(map, at - 1) & CELL_ENDS_CALL &&
	       !(*code_map_cell(map, at) & CELL_TARGET);
}

bool flow_run_follow(struct flow_run *run, u32 at, u32 frame)
{
	struct flow_trial *trial = run->trial;
	struct code_map *map = trial->map;
	enum step result;

	if (frame != run->frame || run->state.has_changed || run->state.has_saved_spent)
		frame_state_load(&run->state, code_map_frame(map, frame));
	run->state.known &= run->state.in_frame;
	if (is_lr_spent(trial, at))
		frame_state_spend_lr(&run->state);
	run->decoder = (struct decoder){ .window = &map->window };
	run->frame = frame;
	run->at = run->previous = trial->run_start = at;
	run->unsure_until = run->mcount_at = 0;
	run->fork_condition = NO_CONDITION;
	trial->start = MIN(trial->start, at);
	result = follow(run);
	if (run->at != at)
		code_map_note_code(map, at, run->at);
	trial->bytes += run->at - at;
	trial->work += RUN_WORK + (run->at - at) / SKIMMED_BYTES_PER_WORK;
	return result == STEP_END;
}
