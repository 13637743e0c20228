// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_exidx.h"
#include "unwind/gap_filler.h"

#define MAX_TRAMPOLINES 16
/* A function that only passes a call on through a pointer is no longer. */
#define THUNK_BYTES 24
#define INSN_BYTES 4
#define THUMB_BX_PC 0x4778 /* with which Thumb code enters an ARM stub */
#define PROLOGUE_LEAD_BYTES 12
#define CELLS_PER_WORK 16
#define EXIDX_WORK 30
#define MAX_FRUITLESS_WORK 200000

#define SEEN_ANYTHING U32_MAX
#define CELL_NOTABLE (CELL_FUNCTION | CELL_ENDS_CALL | CELL_ENDS_JUMP)

static struct code_map *map_of(const struct gap_filler *filler)
{
	return filler->trial.map;
}

static void open_function(struct gap_filler *filler, u32 at)
{
	if (filler->function.start != at)
		filler->function = (struct open_function){ .start = at };
}

static bool run_trial(struct gap_filler *filler, enum trial_kind kind, u32 at, u32 frame)
{
	filler->trial.function_start = filler->function.start;
	filler->trial.function_end = filler->function.end;
	return flow_trial_run(&filler->trial, kind, at, frame);
}

/* Code that a branch has reached already is then to be followed again. */
static bool follows_loss_of_pc(const struct code_map *map, u32 at)
{
	u32 before = at ? *code_map_cell(map, at - 1) : 0, cell = *code_map_cell(map, at);

	return before & CELL_ENDS_CALL && cell & CELL_FRAME && !(cell & CELL_FUNCTION) &&
	       !frame_has_pc(code_map_frame(map, before));
}

static bool commit(struct gap_filler *filler)
{
	struct flow_trial *trial = &filler->trial;

	code_map_commit(trial->map);
	filler->work_at_success = trial->work;
	vec_for_each(lead, &trial->leads)
		if ((*lead >= filler->start &&
		     *lead < MAX(filler->cursor, filler->function.scouted_to)) ||
		    (trial->seen & SEEN_LOST_PC && follows_loss_of_pc(trial->map, *lead)))
			vec_push(&filler->leads_behind,
				 (struct lead_behind){ *lead, filler->function.start });
	if (trial->trampoline.rule && filler->trampolines.len < MAX_TRAMPOLINES)
		vec_push(&filler->trampolines, trial->trampoline);
	filler->function.end = MAX(filler->function.end, trial->end);
	filler->function.goto_frame = trial->goto_frame ?: filler->function.goto_frame;
	return true;
}

static bool commit_if(struct gap_filler *filler, bool is_credible)
{
	if (is_credible)
		return commit(filler);
	code_map_undo(map_of(filler));
	return false;
}

static bool is_proven(struct gap_filler *filler, u32 at, u32 frame, u32 evidence)
{
	if (!run_trial(filler, TRIAL_PROOF, at, frame))
		return false;
	code_map_undo(map_of(filler));
	return filler->trial.seen & evidence;
}

static bool try_proven(struct gap_filler *filler, u32 at, u32 frame)
{
	return frame && is_proven(filler, at, frame, SEEN_PROOF) &&
	       run_trial(filler, TRIAL_BODY, at, frame) && commit(filler);
}

/* Rust has one behind each call that never returns, and for each case that cannot happen. */
static u32 trap_bytes(const struct code_map *map, u32 at, bool is_thumb)
{
	struct decoder decoder = { .window = &map->window };
	struct insn insn;

	insn_decode(map->set, &decoder, at | is_thumb, &insn);
	return insn.control == INSN_TRAP ? insn.bytes : 0;
}

/* A few instructions and a jump, or a loop of one, could as well be a function of their own. */
static bool is_more_of_function(struct gap_filler *filler, u32 at)
{
	const struct flow_trial *trial = &filler->trial;

	if (trial->seen & ~SEEN_JUMP || at < filler->function.end ||
	    code_map_frame(trial->map, *code_map_cell(trial->map, at))->is_outermost)
		return true;
	if (trial->bytes > (trial->seen ? THUNK_BYTES : INSN_BYTES) || trial->has_joined ||
	    trap_bytes(trial->map, at, filler->is_thumb))
		return true;
	filler->ambiguous_at = at;
	filler->function.first_ambiguous = filler->function.first_ambiguous ?: at;
	return false;
}

/*
 * Cold parts lie before their functions. Most end in a call that never returns, and the next, which
 * is of another function, has no prologue to tell it by.
 */
static bool may_begin_cold_part(const struct gap_filler *filler, u32 at)
{
	return at < filler->function.start || *code_map_cell(map_of(filler), at) & CELL_FAR_TARGET;
}

static bool try_after_call(struct gap_filler *filler, u32 at)
{
	struct code_map *map = map_of(filler);
	u32 before = at ? *code_map_cell(map, at - 1) : 0;

	if (!(before & CELL_ENDS_CALL) || *code_map_cell(map, at) & CELL_BOUNDARY)
		return false;
	if (at < filler->cold_end && !may_begin_cold_part(filler, at))
		return try_proven(filler, at, before & CELL_FRAME);
	return run_trial(filler, TRIAL_BODY, at, before & CELL_FRAME) &&
	       commit_if(filler, may_begin_cold_part(filler, at) ? filler->trial.seen & SEEN_PROOF :
								   is_more_of_function(filler, at));
}

static bool try_called(struct gap_filler *filler, u32 at)
{
	struct code_map *map = map_of(filler);
	u32 frame = map->entry_frames[!!(*code_map_cell(map, at) & CELL_CALLED_THUMB)];

	return run_trial(filler, TRIAL_CALLED, at, frame) && commit(filler);
}

/* Once lr is saved, the other cases may have left anything in it. */
static u32 frame_of_cases(struct code_map *map, u32 number)
{
	struct frame_layout frame = *code_map_frame(map, number);

	if (!frame_has_saved_pc(&frame) || frame.holder[KEPT_PC] == INSN_NONE)
		return number;
	frame.holder[KEPT_PC] = INSN_NONE;
	frame.restored &= ~BIT(KEPT_PC);
	return code_map_add_frame(map, &frame);
}

static bool try_case(struct gap_filler *filler, u32 at, u32 frame)
{
	struct code_map *map = map_of(filler);
	const struct flow_trial *trial = &filler->trial;

	if (!frame || frame_is_bare(code_map_frame(map, frame), map->set))
		return false;
	frame = frame_of_cases(map, frame);
	if (at < filler->cold_end || may_begin_cold_part(filler, at))
		return try_proven(filler, at, frame);
	if (filler->is_lost) {
		filler->function.has_later_case = try_proven(filler, at, frame);
		return filler->function.has_later_case;
	}
	return run_trial(filler, TRIAL_BODY, at, frame) &&
	       commit_if(filler,
			 (trial->seen || trial->has_joined) && is_more_of_function(filler, at));
}

static bool is_veneer(const struct gap_filler *filler, u32 at)
{
	const struct code_map *map = map_of(filler);

	return filler->trial.seen == SEEN_TAIL_CALL && filler->trial.bytes <= THUNK_BYTES &&
	       map->set->is_veneer && map->set->is_veneer(filler->code, map->window.address + at);
}

/* With @is_doubtful, the function must be seen to return. */
static bool try_entry_in_mode(struct gap_filler *filler, u32 at, bool is_thumb, bool is_doubtful)
{
	struct code_map *map = map_of(filler);
	struct open_function *function = &filler->function;
	struct flow_trial *trial = &filler->trial;
	u32 frame = map->entry_frames[is_thumb], wanted = SEEN_ANYTHING;
	bool has_cases = function->jump_frame &&
			 frame_is_bare(code_map_frame(map, function->jump_frame), map->set);

	is_doubtful |= function->goto_frame && at < function->end;
	if (is_doubtful || is_thumb != filler->is_thumb)
		wanted = SEEN_RETURN | SEEN_PROLOGUE | (is_doubtful ? 0 : SEEN_TAIL_CALL);
	if (!run_trial(filler, TRIAL_ENTRY, at, frame))
		return false;
	if (is_doubtful && trial->seen & SEEN_PROLOGUE && !(trial->seen & SEEN_RETURN)) {
		code_map_undo(map);
		if (!is_proven(filler, at, frame, SEEN_PROOF | SEEN_LENGTH) ||
		    !run_trial(filler, TRIAL_ENTRY, at, frame))
			return false;
	}
	if (at && at == filler->ambiguous_at)
		wanted &= ~SEEN_JUMP;
	/* A cold part's way back looks like a tail call. */
	if (at < filler->cold_end)
		wanted &= SEEN_RETURN | SEEN_PROLOGUE;
	if (!(trial->seen & wanted) || is_veneer(filler, at))
		return commit_if(filler, false);
	/* The cases of a switch in a function without a frame look like leaf functions too. */
	if (!has_cases ||
	    (at >= function->end && (trial->seen & (SEEN_JOIN | SEEN_PROLOGUE)) != SEEN_JOIN)) {
		code_map_mark(map, at, CELL_FUNCTION);
		open_function(filler, at);
	}
	return commit(filler);
}

static u32 count_like_arm(const struct code_window *window, u32 at, u32 words)
{
	u32 count = 0;

	/* Floating point is left out, for it reads the same in both. */
	while (words--)
		count += (window_word(window, at + 4 * words) >> 24) - 0xe0 < 0xc;
	return count;
}

/* Most ARM instructions are unconditional, and few pairs of Thumb instructions look so. */
static bool is_like_arm(const struct code_window *window, u32 at, bool was_thumb)
{
	if (at % 4 || window_half(window, at) == THUMB_BX_PC)
		return false;
	if (was_thumb)
		return count_like_arm(window, at, 1) && count_like_arm(window, at, 4) >= 3;
	return count_like_arm(window, at, 2) == 2 || count_like_arm(window, at, 8) >= 3;
}

/* A short landing pad has a pool of literals behind it. */
static bool is_surely_arm(const struct code_window *window, u32 at, bool was_thumb)
{
	return count_like_arm(window, at, 8) >= 5 ||
	       (!was_thumb && count_like_arm(window, at, 2) == 2);
}

static bool try_entry(struct gap_filler *filler, u32 at)
{
	const struct code_map *map = map_of(filler);

	if (!map->set->has_thumb)
		return try_entry_in_mode(filler, at, false, filler->is_lost);
	/* Read as Thumb, ARM code is full of short branches, and can pass for anything. */
	if (is_like_arm(&map->window, at, filler->is_thumb))
		return try_entry_in_mode(filler, at, false, filler->is_lost) ||
		       (!is_surely_arm(&map->window, at, filler->is_thumb) &&
			try_entry_in_mode(filler, at, true, filler->is_lost || !filler->is_thumb));
	if (at % 4 && count_like_arm(&map->window, at + 2, 8) >= 5 && !filler->is_thumb)
		return false;
	return try_entry_in_mode(filler, at, true, filler->is_lost) ||
	       (at % 4 == 0 && try_entry_in_mode(filler, at, false, true));
}

/* A landing pad ends in a call that never returns, so only the table can vouch for its frame. */
static bool try_exidx(struct gap_filler *filler, u32 at)
{
	struct code_map *map = map_of(filler);
	struct frame_layout frame;

	if (!map->set->has_thumb || filler->is_lost || *code_map_cell(map, at) & CELL_BOUNDARY)
		return false;
	filler->trial.work += EXIDX_WORK;
	return arm_exidx_frame(filler->code, map->window.address + at, filler->is_thumb, &frame) &&
	       frame_has_saved_pc(&frame) &&
	       run_trial(filler, TRIAL_BODY, at, code_map_add_frame(map, &frame)) &&
	       commit_if(filler, filler->trial.seen || filler->trial.has_joined);
}

static bool try_helper(struct gap_filler *filler, u32 at)
{
	struct code_map *map = map_of(filler);
	struct frame_layout frame;

	if (!map->set->helper_frame || at % 4)
		return false;
	frame_init_entry(&frame, map->set, false);
	map->set->helper_frame(&frame);
	if (!try_proven(filler, at, code_map_add_frame(map, &frame)))
		return false;
	/* With a back chain any part of a function has that frame, but a call's is tried before. */
	if (!map->set->has_back_chain || !filler->is_lost) {
		code_map_mark(map, at, CELL_FUNCTION);
		code_map_commit(map);
	}
	return true;
}

/*
 * A landing pad seldom returns, which would prove its frame. But code that comes to a call with no
 * prologue is no function, and the calls of one function all have the same frame.
 */
static bool try_landing_pad(struct gap_filler *filler, u32 at)
{
	u32 frame = filler->function.call_frame;

	return filler->has_landing_pads && !filler->is_lost && frame && at >= filler->cold_end &&
	       !may_begin_cold_part(filler, at) &&
	       frame_has_saved_pc(code_map_frame(map_of(filler), frame)) &&
	       run_trial(filler, TRIAL_BODY, at, frame) &&
	       commit_if(filler, filler->trial.seen & SEEN_CALL);
}

/* A branch to the gap may yet turn up behind a later call. Returns whether it found more code. */
static bool scout_ahead(struct gap_filler *filler)
{
	struct open_function *function = &filler->function;
	struct code_map *map = map_of(filler);
	u32 start = MAX(function->scouted_to, filler->cursor + BIT(map->shift)), at;
	bool has_found = false;

	for (at = start; at <= function->end && at < map->window.len && !has_found;
	     at += BIT(map->shift)) {
		const u32 *cell = code_map_cell(map, at);

		if (!(cell[-1] & CELL_ENDS_CALL) || *cell & (CELL_FRAME | CELL_DATA | CELL_CALLED))
			continue;
		function->scouted_to = at;
		has_found = try_after_call(filler, at);
	}
	function->scouted_to = at;
	filler->trial.work += ((at - start) >> map->shift) / CELLS_PER_WORK;
	return has_found;
}

/* Returns whether it found more code, which need not be at @at. */
static bool try_guesses(struct gap_filler *filler, u32 at)
{
	const struct open_function *function = &filler->function;

	return try_case(filler, at, function->jump_frame) ||
	       (function->goto_frame != function->jump_frame &&
		try_case(filler, at, function->goto_frame)) ||
	       scout_ahead(filler) || try_entry(filler, at) || try_exidx(filler, at) ||
	       try_proven(filler, at, function->call_frame) || try_helper(filler, at) ||
	       try_landing_pad(filler, at);
}

static bool is_like_prologue(const struct code_map *map, u32 at, bool is_thumb)
{
	return (is_thumb ? map->set->has_thumb : at % 4 == 0) &&
	       map->set->is_like_prologue(&map->window, at | is_thumb);
}

/* While lost, only a prologue is worth a trial, or what follows the end of a run. */
static bool is_worth_trying(struct gap_filler *filler, u32 at)
{
	const struct code_map *map = map_of(filler);
	struct decoder decoder = { .window = &map->window };
	bool follows_end = at == filler->next_insn && filler->next_follows_end;
	struct insn insn;

	if (at >= filler->next_insn) {
		insn_decode(map->set, &decoder, at | filler->is_thumb, &insn);
		filler->next_insn = at + insn.bytes;
		filler->next_follows_end =
			(insn.control >= INSN_BRANCH && insn.control < INSN_INVALID &&
			 !insn.condition) ||
			(follows_end && map->set->padding_bytes(&map->window, at));
	}
	/* Within a huge function, each of these would fail only after a long way. */
	if (filler->trial.work - filler->work_at_success > MAX_FRUITLESS_WORK)
		follows_end = false;
	return follows_end || is_like_prologue(map, at, true) || is_like_prologue(map, at, false);
}

/* Returns how far to move the cursor, which is 0 if there is more code to look at. */
static u32 fill_gap(struct gap_filler *filler)
{
	struct code_map *map = map_of(filler);
	u32 at = filler->cursor, cell = *code_map_cell(map, at), padding;

	filler->trial.work++;
	if (cell & (CELL_CALLED | CELL_BOUNDARY))
		filler->is_lost = false;
	if (cell & CELL_CALLED) {
		open_function(filler, at);
		if (try_called(filler, at))
			return 0;
	} else if (try_after_call(filler, at)) {
		return 0;
	}
	padding = map->set->padding_bytes(&map->window, at);
	if (padding && !filler->is_lost)
		return padding;
	if ((!filler->is_lost || is_worth_trying(filler, at)) && !padding &&
	    try_guesses(filler, at))
		return 0;
	if (!filler->is_lost) {
		padding = trap_bytes(map, at, filler->is_thumb);
		if (padding)
			return padding;
		filler->is_lost = true;
		filler->next_insn = at;
		is_worth_trying(filler, at);
	}
	return BIT(map->shift);
}

static void follow_lead_behind(struct gap_filler *filler)
{
	struct lead_behind lead = filler->leads_behind.at[--filler->leads_behind.len];
	u32 at = lead.at, cell = *code_map_cell(map_of(filler), at);
	struct open_function function = filler->function;

	if (cell & (CELL_FRAME | CELL_DATA) && !follows_loss_of_pc(map_of(filler), at))
		return;
	if (cell & CELL_CALLED) {
		filler->function.start = at;
		try_called(filler, at);
		filler->function = function;
	} else {
		filler->function.start = lead.function_start;
		try_after_call(filler, at);
		filler->function.start = function.start;
	}
}

/* Moves the cursor over code that is known, up to a gap. */
static void pass_code(struct gap_filler *filler, u32 end)
{
	struct code_map *map = map_of(filler);
	const u32 *first = code_map_cell(map, filler->cursor), *last = code_map_cell(map, end);
	const u32 *cell;

	for (cell = first; cell < last && *cell & CELL_FRAME; cell++) {
		u32 plain = *cell & CELL_FRAME;

		if (!(*cell & CELL_NOTABLE)) {
			while ((cell[1] & (CELL_FRAME | CELL_NOTABLE)) == plain)
				cell++;
			continue;
		}
		if (*cell & CELL_FUNCTION)
			open_function(filler, (cell - map->cells) << map->shift);
		if (*cell & CELL_ENDS_CALL)
			filler->function.call_frame = *cell & CELL_FRAME;
		if (*cell & CELL_ENDS_JUMP)
			filler->function.jump_frame = *cell & CELL_FRAME;
	}
	filler->cursor += (cell - first) << map->shift;
	filler->trial.work += (cell - first) / CELLS_PER_WORK;
	filler->is_thumb = code_map_frame(map, cell[-1])->is_thumb;
	filler->is_lost = false;
}

/* A gap that could have been a function of its own is none if one of the cases lies behind it. */
static void return_to_ambiguous(struct gap_filler *filler)
{
	struct open_function *function = &filler->function;

	if (function->first_ambiguous)
		filler->cursor = MIN(filler->cursor, function->first_ambiguous);
	filler->is_lost = function->has_later_case = false;
	function->first_ambiguous = 0;
}

bool gap_filler_advance(struct gap_filler *filler, u32 end, u32 work_limit)
{
	struct code_map *map = map_of(filler);

	while (filler->trial.work < work_limit) {
		u32 cell;

		if (filler->leads_behind.len) {
			follow_lead_behind(filler);
			continue;
		}
		if (filler->function.has_later_case)
			return_to_ambiguous(filler);
		if (filler->cursor >= end)
			return false;
		cell = *code_map_cell(map, filler->cursor);
		if (cell & CELL_FRAME)
			pass_code(filler, end);
		else
			filler->cursor += cell & CELL_DATA ? BIT(map->shift) : fill_gap(filler);
	}
	return true;
}

/* A huge function has no return within reach of a proof, but EXIDX may vouch for its start. */
static bool begins_proven_function(struct gap_filler *filler, bool is_thumb)
{
	struct code_map *map = map_of(filler);
	bool is_boundary = *code_map_cell(map, filler->cursor) & CELL_BOUNDARY;

	filler->is_thumb = is_thumb;
	return is_like_prologue(map, filler->cursor, is_thumb) &&
	       is_proven(filler, filler->cursor, map->entry_frames[is_thumb],
			 SEEN_PROOF | (is_boundary ? SEEN_LENGTH : 0));
}

/* The cursor is in a prologue, which may begin a little earlier. */
static void back_up_to_start(struct gap_filler *filler)
{
	struct code_map *map = map_of(filler);
	u32 from = filler->cursor;

	for (u32 back = BIT(map->shift); back <= MIN(from, PROLOGUE_LEAD_BYTES);
	     back += BIT(map->shift))
		if (is_like_prologue(map, from - back, filler->is_thumb) &&
		    is_proven(filler, from - back, map->entry_frames[filler->is_thumb], SEEN_PROOF))
			filler->cursor = from - back;
}

bool gap_filler_back_up(struct gap_filler *filler, u32 work_limit)
{
	struct code_map *map = map_of(filler);

	for (u32 i = 0; filler->trial.work < work_limit; filler->cursor -= BIT(map->shift)) {
		if (*code_map_cell(map, filler->cursor) & CELL_CALLED ||
		    begins_proven_function(filler, false) ||
		    (map->set->has_thumb && begins_proven_function(filler, true))) {
			if (!(*code_map_cell(map, filler->cursor) & CELL_CALLED))
				back_up_to_start(filler);
			filler->is_lost = false;
			filler->start = filler->cursor;
			return false;
		}
		if (!filler->cursor)
			return false;
		filler->trial.work += ++i % 2;
	}
	return true;
}

void gap_filler_add_entry(struct gap_filler *filler, u32 at)
{
	struct code_map *map = map_of(filler);
	bool is_thumb = at & INSN_THUMB, is_function = false;
	struct frame_layout frame;

	at -= is_thumb;
	if (run_trial(filler, TRIAL_ENTRY, at, map->entry_frames[is_thumb])) {
		is_function = filler->trial.seen & (SEEN_RETURN | SEEN_CALL | SEEN_TAIL_CALL);
		code_map_undo(map);
	}
	frame_init_outermost(&frame, is_thumb);
	if (is_function || !run_trial(filler, TRIAL_CALLED, at, code_map_add_frame(map, &frame)))
		return;
	code_map_mark(map, at, CELL_FUNCTION);
	code_map_commit(map);
}

void gap_filler_free(struct gap_filler *filler)
{
	flow_trial_free(&filler->trial);
	vec_free(&filler->leads_behind);
	vec_free(&filler->trampolines);
}
