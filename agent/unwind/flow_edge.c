// SPDX-License-Identifier: GPL-2.0
#include "unwind/flow_edge.h"

/* A function without a frame seldom branches further within itself. */
#define NEAR_BYTES 1024
#define MAX_CASES 8192
#define ARM_BRANCH 0xea

static bool is_in_code(const struct flow_trial *trial, u32 at)
{
	return at - trial->code_start < trial->code_bytes;
}

static u32 cell_at(const struct code_map *map, u32 at)
{
	return at < map->window.len ? *code_map_cell(map, at) : 0;
}

inline void flow_add_path(struct flow_trial *trial, u32 target, u32 frame)
{
	target &= ~INSN_THUMB;
	code_map_mark(trial->map, target, CELL_TARGET);
	if (trial->paths.len == trial->paths.cap)
		vec_reserve(&trial->paths, trial->paths.len + 1);
	trial->paths.at[trial->paths.len++] = (struct flow_path){ .at = target, .frame = frame };
}

void flow_mark_data(struct flow_trial *trial, u32 at, u32 bytes)
{
	for (u32 done = 0; done < bytes; done += BIT(trial->map->shift))
		code_map_mark(trial->map, at + done, CELL_DATA);
}

/* The frame is bare again, after an epilogue that found the return address where it should be. */
static void note_exit(struct flow_trial *trial, const struct frame_layout *frame, u32 seen)
{
	trial->seen |= seen | (frame->restored & BIT(KEPT_PC) ? SEEN_PROOF : 0);
}

bool flow_join(struct flow_trial *trial, u32 target, u32 number)
{
	struct code_map *map = trial->map;
	u32 cell = *code_map_cell(map, target);
	const struct frame_layout *frame = code_map_frame(map, number);
	struct function_traits traits = {};

	if (cell & CELL_INSIDE || !number)
		return false;
	if (cell & CELL_FUNCTION && frame_is_bare(frame, map->set) &&
	    frame_is_bare(code_map_frame(map, cell), map->set)) {
		note_exit(trial, frame, SEEN_TAIL_CALL);
		return code_map_frame(map, cell)->is_thumb == frame->is_thumb;
	}
	if ((cell & CELL_FRAME) != number) {
		if (!frame_agrees(code_map_frame(map, cell), frame, map->set, &traits))
			return frame->is_outermost && cell & CELL_FUNCTION;
		if (traits.moves_sp || traits.loses_fp)
			code_map_mark(map, target,
				      (traits.moves_sp ? CELL_MOVES_SP : 0) |
					      (traits.loses_fp ? CELL_LOSES_FP : 0));
	}
	trial->has_joined |= target != trial->run_start;
	if (target < trial->start || target >= trial->end)
		trial->seen |=
			SEEN_JOIN |
			(frame_has_saved_pc(frame) && frame_has_pc(code_map_frame(map, cell)) ?
				 SEEN_PROOF :
				 0);
	return true;
}

/*
 * On 32-bit ARM, clang does not save lr in a function that never returns, so code that comes both
 * before and after a call has lost it. And glibc's fortified longjmp() leaves things on the stack.
 */
u32 flow_weaker_frame(struct flow_trial *trial, u32 target, u32 number)
{
	struct code_map *map = trial->map;
	u32 cell = *code_map_cell(map, target);
	const struct frame_layout *old = code_map_frame(map, cell);
	struct frame_layout frame;

	if ((cell & CELL_FRAME) == number || frame_has_saved_pc(old) || !frame_has_pc(old) ||
	    !map->set->has_thumb || cell & (CELL_INSIDE | CELL_FUNCTION))
		return 0;
	frame = *code_map_frame(map, number);
	if (frame_has_saved_pc(&frame) || frame.is_outermost || frame.is_thumb != old->is_thumb)
		return 0;
	if (!frame_has_pc(&frame) && frame.sp == old->sp)
		return number;
	if (trial->kind != TRIAL_CALLED || target < trial->start || target >= trial->end ||
	    old->sp == NO_OFFSET || old->sp == frame.sp || frame.holder[KEPT_PC] != map->set->lr ||
	    frame.fp != NO_OFFSET || frame.fp2 != NO_OFFSET || frame.anchor != INSN_NONE ||
	    frame.has_link)
		return 0;
	frame.sp = NO_OFFSET;
	return code_map_add_frame(map, &frame);
}

bool flow_enter(struct flow_trial *trial, u32 target, u32 number)
{
	const struct frame_layout *frame = code_map_frame(trial->map, number);

	if (!frame_is_bare(frame, trial->map->set))
		return trial->kind == TRIAL_CALLED;
	note_exit(trial, frame, SEEN_TAIL_CALL);
	return !(*code_map_cell(trial->map, target) & CELL_CALLED_THUMB) == !frame->is_thumb;
}

static void add_function(struct flow_trial *trial, u32 target)
{
	u32 at = target & ~INSN_THUMB;

	if (at >= trial->map->window.len || *code_map_cell(trial->map, at) & CELL_CALLED)
		return;
	code_map_mark(trial->map, at,
		      CELL_FUNCTION | CELL_CALLED | (target & INSN_THUMB ? CELL_CALLED_THUMB : 0));
	vec_push(&trial->leads, at);
}

bool flow_is_far_jump(const struct flow_trial *trial, const struct insn *insn,
		      const struct frame_layout *frame)
{
	u32 start = trial->kind <= TRIAL_ENTRY ? trial->start : trial->function_start;
	const struct frame_layout *there;
	u32 cell;

	if (insn->control != INSN_CALL || !(insn->target & INSN_THUMB) || insn->target < start ||
	    insn->target >= MAX(trial->end, trial->function_end))
		return false;
	cell = cell_at(trial->map, insn->target);
	there = code_map_frame(trial->map, cell);
	return cell & CELL_FRAME && !(cell & (CELL_FUNCTION | CELL_INSIDE)) &&
	       frame_has_saved_pc(there) && there->slot[KEPT_PC] == frame->slot[KEPT_PC] &&
	       there->sp == frame->sp;
}

bool flow_call(struct flow_trial *trial, u32 at, const struct insn *insn,
	       const struct frame_layout *frame)
{
	const struct insn_set *set = trial->map->set;

	trial->seen |= SEEN_CALL;
	/* The linker points a call of a missing weak function anywhere, so a target proves nothing. */
	if (insn->control == INSN_CALL) {
		add_function(trial, insn->target);
		if (set->installs_context &&
		    set->installs_context(&trial->map->window, insn->target))
			code_map_mark(trial->map, at, CELL_SPOILS_CALLERS);
	}
	if (frame_has_pc(frame) || frame->is_outermost)
		return true;
	/* clang's 32-bit ARM code does not save lr for the sake of a call that never returns. */
	trial->seen |= SEEN_LOST_PC;
	return set->has_thumb && (trial->kind <= TRIAL_ENTRY || !trial->began_with_pc);
}

static bool is_distant(u32 from, u32 to)
{
	return to - from + NEAR_BYTES > 2 * NEAR_BYTES;
}

static bool is_tail_call(const struct flow_trial *trial, u32 at, const struct insn *insn,
			 const struct frame_layout *frame)
{
	const struct code_map *map = trial->map;

	if (cell_at(map, insn->target) & (CELL_FRAME | CELL_TARGET))
		return false;
	/* clang makes these on Thumb-2. A function that puts off its own prologue has it nearby. */
	if (insn->condition)
		return is_distant(at, insn->target) &&
		       map->set->is_like_prologue(&map->window, insn->target);
	return insn->is_far || frame->restored & BIT(KEPT_PC) || is_distant(at, insn->target) ||
	       map->set->is_like_prologue(&map->window, insn->target);
}

/* PowerPC's _restgpr_N_x and its kin take the caller's sp in r11, and lie apart from their users. */
static bool enters_shared_epilogue(const struct flow_trial *trial, u32 at, const struct insn *insn,
				   const struct frame_layout *frame)
{
	return trial->map->set->has_back_chain && frame->has_link && !frame->fp2 &&
	       !insn->condition && is_distant(at, insn->target);
}

static bool leave_window(struct flow_trial *trial, const struct insn *insn,
			 const struct frame_layout *frame)
{
	if (!is_in_code(trial, insn->target))
		return trial->kind == TRIAL_CALLED;
	if (frame_is_bare(frame, trial->map->set)) {
		note_exit(trial, frame, SEEN_TAIL_CALL);
		return true;
	}
	/* For the cold part of a function, or for PowerPC's shared epilogues, which take r11. */
	return insn->condition || trial->kind == TRIAL_CALLED || frame->is_outermost ||
	       (frame->has_link && !frame->fp2);
}

bool flow_branch(struct flow_trial *trial, u32 at, const struct insn *insn, u32 number)
{
	struct code_map *map = trial->map;
	const struct frame_layout *frame = code_map_frame(map, number);
	u32 target = insn->target & ~INSN_THUMB;

	if (target >= map->window.len)
		return leave_window(trial, insn, frame);
	if ((insn->target & INSN_THUMB) != frame->is_thumb) {
		struct frame_layout other = *frame;

		other.is_thumb = !other.is_thumb;
		flow_add_path(trial, target, code_map_add_frame(map, &other));
		return true;
	}
	if (frame->is_outermost && !insn->condition && target > at)
		return true;
	if (frame_is_bare(frame, map->set) && is_tail_call(trial, at, insn, frame)) {
		if (*code_map_cell(map, target) & CELL_DATA)
			return false;
		/* If the frame is bare only by assumption, the target has yet to bear that out. */
		if (trial->kind == TRIAL_CALLED || frame->restored & BIT(KEPT_PC) ||
		    map->set->is_like_prologue(&map->window, insn->target))
			add_function(trial, insn->target);
		else
			code_map_mark(map, target, CELL_FUNCTION);
	}
	if (enters_shared_epilogue(trial, at, insn, frame))
		code_map_mark(map, target, CELL_FUNCTION);
	if (*code_map_cell(map, target) & CELL_FRAME && !insn->condition &&
	    !flow_weaker_frame(trial, target, number))
		return flow_join(trial, target, number);
	flow_add_path(trial, target, number);
	return true;
}

bool flow_conditional_branches(struct flow_trial *trial, const u32 *targets, u32 count, u32 number)
{
	const struct code_map *map = trial->map;

	for (const u32 *target = targets; target < targets + count; target++) {
		u32 at = *target & ~INSN_THUMB,
		    cell = at < map->window.len ? *code_map_cell(map, at) : ~0U;
		struct insn insn;

		if (!(cell & ~CELL_TARGET) && !is_distant(trial->run_start, at)) {
			flow_add_path(trial, at, number);
		} else if ((cell & (CELL_FRAME | CELL_INSIDE | CELL_FUNCTION)) == number &&
			   at - trial->start < trial->end - trial->start) {
			trial->has_joined = true;
		} else {
			insn.condition = INSN_SOMETIMES;
			insn.target = *target;
			if (!flow_branch(trial, trial->run_start, &insn, number))
				return false;
		}
	}
	return true;
}

/* The last branch before a switch is the one that guards its table. */
static void note_default_case(struct flow_trial *trial)
{
	if (trial->paths.len > trial->paths_before_run)
		vec_last(&trial->paths)->is_case = true;
}

static void note_computed_goto(struct flow_trial *trial, u32 last_byte,
			       const struct frame_layout *frame)
{
	trial->seen |= SEEN_JUMP;
	if (frame->is_outermost)
		return;
	*code_map_cell(trial->map, last_byte) |= CELL_ENDS_JUMP;
	if (!frame_is_bare(frame, trial->map->set))
		trial->goto_frame = *code_map_cell(trial->map, last_byte) & CELL_FRAME;
}

static u32 case_target(const struct code_window *window, const struct switch_table *table,
		       u32 entry)
{
	switch (table->kind) {
	case SWITCH_BYTES:
		return (table->at + 2 * window_data(window, entry, 1)) | INSN_THUMB;
	case SWITCH_HALVES:
		return (table->at + 2 * window_data(window, entry, 2)) | INSN_THUMB;
	case SWITCH_SIGNED_BYTES:
		return (table->at + 2 * sign_extend(window_data(window, entry, 1), 8)) | INSN_THUMB;
	case SWITCH_SIGNED_HALVES:
		return (table->at + 2 * sign_extend(window_data(window, entry, 2), 16)) |
		       INSN_THUMB;
	case SWITCH_THUMB_OFFSETS:
		return (table->at + window_data(window, entry, 4)) | INSN_THUMB;
	case SWITCH_OFFSETS:
		return table->at + window_data(window, entry, 4);
	case SWITCH_ADDRESSES:
		return window_data(window, entry, 4) - window->address;
	default:
		return window_word(window, entry) >> 24 == ARM_BRANCH ? entry : U32_MAX;
	}
}

static u32 entry_bytes(enum switch_kind kind)
{
	if (kind == SWITCH_BYTES || kind == SWITCH_SIGNED_BYTES)
		return 1;
	return kind == SWITCH_HALVES || kind == SWITCH_SIGNED_HALVES ? 2 : 4;
}

/* Without a comparison that bounds it, a table ends where code begins. */
bool flow_switch(struct flow_trial *trial, u32 at, const struct insn *insn, u32 number)
{
	const struct switch_table *table = &insn->table;
	struct code_map *map = trial->map;
	u32 size = entry_bytes(table->kind);
	u32 thumb = code_map_frame(map, number)->is_thumb, align = thumb ? 1 : 3;
	u32 end = map->window.len, entry = table->at, count = 0, last = U32_MAX;
	bool is_code = table->kind == SWITCH_BRANCHES;

	if (insn->is_by_helper) {
		*code_map_cell(map, at + insn->bytes - 1) |= CELL_ENDS_CALL;
		flow_mark_data(trial, at + insn->bytes, 1);
		add_function(trial, insn->target);
	}
	note_default_case(trial);
	for (; count < (table->nr_cases ?: MAX_CASES) && entry < end; count++, entry += size) {
		u32 target = case_target(&map->window, table, entry);

		if (!is_code && cell_at(map, entry) & (CELL_FRAME | CELL_TARGET | CELL_CALLED))
			break;
		if ((target & align) != thumb || target >= map->window.len ||
		    (!is_code && target - table->at < entry + size - table->at))
			break;
		if (!is_code && target > entry)
			end = MIN(end, target - thumb);
		if (target != last) {
			flow_add_path(trial, target, number);
			vec_last(&trial->paths)->is_case = true;
		}
		last = target;
	}
	trial->work += count / 2;
	if (!is_code)
		flow_mark_data(trial, table->at, count * size);
	if (!count || (count != table->nr_cases && entry + 1 < end))
		note_computed_goto(trial, at + insn->bytes - 1, code_map_frame(map, number));
	return true;
}

static bool judge_return(struct flow_trial *trial, const struct insn *insn,
			 const struct frame_state *state)
{
	const struct frame_layout *frame = &state->frame;

	if (frame->sp == NO_OFFSET)
		return true;
	if (frame->sp) {
		trial->is_unbalanced = true;
		return false;
	}
	note_exit(trial, frame, SEEN_RETURN | (insn->via != state->set->lr ? SEEN_PROOF : 0));
	/* Data that happens to read as code seldom keeps to the calling convention. */
	return trial->kind != TRIAL_ENTRY || state->set->has_back_chain ||
	       frame->holder[KEPT_FP] == state->set->fp;
}

bool flow_jump(struct flow_trial *trial, u32 at, const struct insn *insn,
	       const struct frame_state *state)
{
	const struct frame_layout *frame = &state->frame;

	if (frame_state_has(state, insn->via, VALUE_KEPT) && state->value[insn->via] == KEPT_PC)
		return judge_return(trial, insn, state);
	if (insn->control == INSN_JUMP) {
		if (frame->sp > 0)
			return false;
		/* With no cases to follow, the default may be all that tells the next function apart. */
		if (!frame_is_bare(frame, state->set) &&
		    (trial->kind <= TRIAL_ENTRY || at < trial->function_end))
			note_default_case(trial);
		if (frame_is_bare(frame, state->set) && frame->restored & BIT(KEPT_PC))
			note_exit(trial, frame, SEEN_TAIL_CALL);
		else
			note_computed_goto(trial, at + insn->bytes - 1, frame);
		return true;
	}
	if (frame->is_outermost)
		return false;
	/* Once track of sp is lost, so is that of the return address. */
	if (frame->sp == NO_OFFSET && frame_has_saved_pc(frame) && insn->via != state->set->lr)
		return true;
	trial->is_unbalanced = frame->sp > 0;
	return !trial->is_unbalanced && (trial->kind == TRIAL_CALLED ||
					 (frame->sp == NO_OFFSET && trial->seen & SEEN_PROLOGUE));
}
