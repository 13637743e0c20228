// SPDX-License-Identifier: GPL-2.0
#include "unwind/flow_edge.h"
#include "unwind/thread_start.h"

#define MAX_TRIAL_INSNS 50000
#define PROLOGUE_BYTES 24
#define NO_CONDITION 0
#define NOWHERE U32_MAX

/* A straight run of instructions. */
struct run {
	struct flow_trial *trial;
	struct decoder decoder;
	struct frame_state state;
	u32 frame; /* the number of the state's */
	u32 at; /* of the instruction at hand */
	u32 previous;
	u32 unsure_until;
	/* After popeq {r4, lr}, the state is that for "ne", and @forked that for "eq". */
	u8 fork_condition;
	struct frame_state forked;
};

/* A trial as it was before it followed the path at @at. */
struct checkpoint {
	u32 at;
	u32 nr_paths, nr_leads, nr_changes;
	u32 seen, end;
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

static u32 number_of(struct run *run, struct frame_state *state)
{
	struct code_map *map = run->trial->map;

	if (state != &run->state)
		return code_map_add_frame(map, &state->frame);
	if (state->has_changed)
		run->frame = code_map_add_frame(map, &state->frame);
	state->has_changed = false;
	return run->frame;
}

static void note_read(struct run *run, const struct frame_state *state, const struct insn_op *op)
{
	u32 at = op->number;

	if (op->source != INSN_NONE) {
		if (!frame_state_has(state, op->source, VALUE_POSITION))
			return;
		at += state->value[op->source];
	}
	flow_mark_data(run->trial, at, op->kind == OP_READ ? op->reg : 4);
}

static inline void execute(struct run *run, struct frame_state *state, const struct insn *insn)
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

static u32 written_by(const struct insn *insn)
{
	u32 written = insn->clobbers;

	for (const struct insn_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->kind < OP_STORE)
			written |= BIT(op->reg);
	return written;
}

static void execute_perhaps(struct run *run, struct frame_state *state, const struct insn *insn)
{
	for (const struct insn_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->kind == OP_READ || (op->kind == OP_LOAD && op->source != INSN_NONE))
			note_read(run, state, op);
	frame_state_clobber(state, written_by(insn));
}

/* Where the condition no longer tells the two states apart, keeps what they have in common. */
static void end_fork(struct run *run)
{
	const struct insn_set *set = run->state.set;

	if (run->fork_condition && run->state.frame.sp != run->forked.frame.sp)
		frame_state_clobber(&run->state, BIT(set->sp));
	run->fork_condition = NO_CONDITION;
}

static enum step system_call(struct run *run, const struct insn *insn)
{
	struct flow_trial *trial = run->trial;
	const struct insn_set *set = run->state.set;
	const struct fieldprof_rule *rule;
	u32 number = run->state.value[set->system_call_register], next = run->at + insn->bytes;
	bool is_known = frame_state_has(&run->state, set->system_call_register, VALUE_NUMBER);
	struct thread_start thread;
	struct frame frame;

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
	return STEP_ON;
}

static enum step call(struct run *run, struct frame_state *state, const struct insn *insn)
{
	struct flow_trial *trial = run->trial;
	u32 next = run->at + insn->bytes;

	*code_map_cell(trial->map, next - 1) |= CELL_ENDS_CALL;
	if (insn->control == INSN_CALL_HELPER) {
		/* Any position will do to say that lr may be read. */
		frame_state_run(state, &(struct insn_op){ OP_POSITION, state->set->lr, 0, next });
		return STEP_ON;
	}
	frame_state_clobber(state, state->set->call_clobbers);
	if (!flow_call(trial, insn, &state->frame))
		return STEP_FAIL;
	if (insn->condition)
		return STEP_ON;
	if (trial->kind == TRIAL_PROOF)
		vec_push(&trial->paths_after_calls,
			 (struct flow_path){ .at = next, .frame = number_of(run, state) });
	else
		vec_push(&trial->leads, next);
	return STEP_END;
}

static bool leave(struct run *run, struct frame_state *state, const struct insn *insn)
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
		return true;
	case INSN_TRAP:
		return true;
	default:
		return trial->kind == TRIAL_CALLED;
	}
}

static enum step step_always(struct run *run, const struct insn *insn)
{
	if (insn->control == INSN_SYSTEM_CALL)
		return system_call(run, insn);
	if (insn_is_call(insn))
		return call(run, &run->state, insn);
	return end_if(leave(run, &run->state, insn));
}

static enum step step_forked(struct run *run, const struct insn *insn)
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

static enum step step_sometimes(struct run *run, const struct insn *insn)
{
	bool has_effect = insn->nr_ops || insn->clobbers;

	if (run->fork_condition && (insn->condition | 1) == (run->fork_condition | 1))
		return step_forked(run, insn);
	if (insn->control == INSN_NEXT &&
	    ((run->state.frame.sp == FRAME_UNKNOWN && !run->state.frame.has_link) ||
	     !(written_by(insn) & BIT(run->state.set->sp)))) {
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
static bool may_open_frame(struct run *run)
{
	const struct frame *frame = &run->state.frame;
	const struct insn_set *set = run->state.set;

	run->trial->seen |= SEEN_PROLOGUE;
	if (frame->is_outermost)
		return set->has_back_chain;
	if (set->has_back_chain)
		return !frame->has_link;
	/* Hand-written code may push lr as it would any register, but not where a run begins. */
	if (run->trial->kind <= TRIAL_ENTRY && run->at - run->trial->run_start > PROLOGUE_BYTES)
		return true;
	return frame->holder[KEPT_PC] == set->lr && !frame_has_saved_pc(frame);
}

static inline enum step step(struct run *run, const struct insn *insn)
{
	if (insn->opens_frame && !may_open_frame(run))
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

/* The run has come to a cell that is not blank. */
static enum step arrive(struct run *run, u32 cell, bool is_first)
{
	struct flow_trial *trial = run->trial;

	if (cell & (CELL_FRAME | CELL_TARGET))
		end_fork(run);
	if (cell & CELL_FRAME)
		return end_if(flow_join(trial, run->at, number_of(run, &run->state)));
	if (cell & CELL_DATA)
		return end_if(trial->kind == TRIAL_CALLED);
	if (cell & CELL_CALLED && !is_first)
		return end_if(flow_enter(trial, run->at, number_of(run, &run->state)));
	/* Another path may bring other values. */
	if (cell & CELL_TARGET)
		run->state.known &= run->state.in_frame;
	return STEP_ON;
}

static bool note_change(struct run *run, u32 *cell)
{
	struct flow_trial *trial = run->trial;
	const struct frame *frame = &run->state.frame;

	if (frame->sp == FRAME_UNKNOWN &&
	    (frame->fp != FRAME_UNKNOWN || frame->fp2 != FRAME_UNKNOWN))
		*cell |= CELL_MOVES_SP;
	if (frame->sp > 0 && trial->kind != TRIAL_CALLED)
		trial->is_unbalanced = true;
	return number_of(run, &run->state) && !trial->is_unbalanced;
}

static enum step follow_run(struct run *run)
{
	struct flow_trial *trial = run->trial;
	struct code_map *map = trial->map;
	const u32 start = run->at, thumb = run->state.frame.is_thumb;
	const u32 len = map->window.len, shift = map->shift;
	const struct insn_set *set = map->set;
	enum step result;
	struct insn insn;

	do {
		u32 *cell = &map->cells[run->at >> shift];

		if (run->at >= len)
			return end_if(trial->window_is_cut || trial->kind == TRIAL_CALLED);
		if (*cell) {
			result = arrive(run, *cell, run->at == start);
			if (result != STEP_ON)
				return result;
			number_of(run, &run->state);
		}
		insn_decode(set, &run->decoder, run->at | thumb, &insn);
		if (insn.bytes >> shift > 1) {
			if (cell[1] & (CELL_FRAME | CELL_DATA | CELL_CALLED) || run->at + 4 > len)
				return STEP_FAIL;
			cell[1] |= run->frame | CELL_INSIDE;
		}
		*cell |= run->frame;
		if (run->fork_condition || run->at < run->unsure_until)
			*cell |= CELL_UNSURE;
		result = step(run, &insn);
		if (result == STEP_ON && run->state.has_changed && !note_change(run, cell))
			result = STEP_FAIL;
		run->previous = run->at;
		run->at += insn.bytes;
		trial->nr_insns++;
	} while (result == STEP_ON);
	return result;
}

static bool follow(struct flow_trial *trial, struct flow_path path)
{
	struct code_map *map = trial->map;
	enum step result;
	struct run run;

	if (!path.frame || trial->nr_insns++ > MAX_TRIAL_INSNS)
		return false;
	if (path.at < map->window.len && *code_map_cell(map, path.at) & CELL_FRAME)
		return flow_join(trial, path.at, path.frame);
	run.trial = trial;
	run.decoder = (struct decoder){ .window = &map->window };
	run.frame = path.frame;
	run.at = run.previous = path.at;
	run.unsure_until = 0;
	run.fork_condition = NO_CONDITION;
	run.state.set = map->set;
	frame_state_load(&run.state, code_map_frame(map, path.frame));
	trial->run_start = path.at;
	result = follow_run(&run);
	if (run.at != path.at)
		code_map_note_code(map, path.at, run.at);
	trial->end = MAX(trial->end, run.at);
	return result == STEP_END;
}

static struct checkpoint checkpoint_at(const struct flow_trial *trial, u32 at)
{
	return (struct checkpoint){
		.at = at,
		.nr_paths = trial->paths.len,
		.nr_leads = trial->leads.len,
		.nr_changes = trial->map->changes.len,
		.seen = trial->seen,
		.end = trial->end,
	};
}

/* A case that cannot happen has no code, so its label lands on whatever follows the function. */
static bool drop_case(struct flow_trial *trial, const struct checkpoint *before)
{
	if (before->at == NOWHERE || trial->dead_case != NOWHERE)
		return false;
	trial->dead_case = before->at;
	trial->paths.len = before->nr_paths;
	trial->leads.len = before->nr_leads;
	trial->seen = before->seen;
	trial->end = before->end;
	trial->is_unbalanced = false;
	code_map_undo_after(trial->map, before->nr_changes);
	return true;
}

static bool follow_paths(struct flow_trial *trial)
{
	struct checkpoint last_case = { .at = NOWHERE };

	while (trial->paths.len && (trial->kind != TRIAL_PROOF || !(trial->seen & SEEN_PROOF))) {
		struct flow_path path = trial->paths.at[--trial->paths.len];

		if (path.at == trial->dead_case)
			continue;
		if (path.is_case)
			last_case = checkpoint_at(trial, path.at);
		else if (trial->paths.len < last_case.nr_paths)
			last_case.at = NOWHERE;
		if (!follow(trial, path) && !drop_case(trial, &last_case))
			return false;
	}
	return true;
}

static bool follow_past_calls(struct flow_trial *trial)
{
	for (size_t i = 0; i < trial->paths_after_calls.len && !(trial->seen & SEEN_PROOF); i++) {
		trial->paths.len = 0;
		vec_push(&trial->paths, trial->paths_after_calls.at[i]);
		/* Most failures only show that the call does not return. */
		if (!follow_paths(trial) && (trial->is_unbalanced || trial->nr_insns > MAX_TRIAL_INSNS))
			return false;
	}
	return true;
}

bool flow_trial_run(struct flow_trial *trial, enum trial_kind kind, u32 at, u32 frame,
		    bool wants_join)
{
	bool is_sound;

	trial->kind = kind;
	trial->wants_join = wants_join;
	trial->seen = trial->nr_insns = trial->end = trial->goto_frame = 0;
	trial->is_unbalanced = trial->has_joined = false;
	trial->trampoline.rule = NULL;
	trial->dead_case = NOWHERE;
	trial->leads.len = trial->paths.len = trial->paths_after_calls.len = 0;
	is_sound = follow(trial, (struct flow_path){ .at = at, .frame = frame }) && follow_paths(trial) &&
		   follow_past_calls(trial);
	trial->work += trial->nr_insns;
	if (!is_sound)
		code_map_undo(trial->map);
	return is_sound;
}

void flow_trial_free(struct flow_trial *trial)
{
	vec_free(&trial->leads);
	vec_free(&trial->paths);
	vec_free(&trial->paths_after_calls);
}
