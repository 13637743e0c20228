// SPDX-License-Identifier: GPL-2.0
#include "unwind/code_scan.h"
#include "unwind/insn_rules.h"
#include "unwind/x86_rules.h"
#include "unwind/x86_trial.h"

/* In instructions followed. Real code takes about 1 for each byte. */
#define MAX_WORK_PER_BYTE 12
#define MIN_WORK 4096
#define BUDGET_PER_WORK 2
#define CELLS_PER_WORK 16
#define MAX_LEAD_INSNS 16
#define NEAR_BYTES 1024
#define FUNCTION_ALIGNMENT 16

#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* Each goes through the window once. The more certain findings come first. */
enum phase {
	FIND_TARGETS,
	COUNT_REGIONS,
	FIND_FAR_TARGETS,
	FIND_DEAD_ENDS,
	FOLLOW_CALLED,
	FOLLOW_AFTER_CALLS,
	FILL_GAPS,
	FILL_GAPS_AGAIN, /* which may have come to lie between cases */
	ADD_RULES,
	DONE
};

struct branch {
	u32 from, to;
};

struct x86_rules {
	enum phase phase;
	struct x86_trial trial;
	u32 at;
	u32 start, end; /* of what is wanted */
	u32 entry; /* the file's */
	u32 max_work;
	VEC(struct x86_path) after_calls; /* whose frames are certain, if the calls return */
	VEC(struct x86_path) far_defaults;
	VEC(struct branch) branches; /* those that go back */
	VEC(struct branch) calls; /* from their return addresses */
	bool window_is_cut;
	u16 region; /* at the cursor, while they are counted */

	/* Of the code behind the cursor, while gaps are filled. Frames are numbers, or 0. */
	u32 call_frame; /* if it ends with a call, but for padding */
	u32 callee; /* of that call */
	u32 jump_frame; /* at its function's last jump through a register */
	bool goes_on; /* it has no frame, and leads to the cursor */
	u32 gap_end;
	u32 last_frame; /* the last that is known, unless rsp has moved since */
	bool has_left_case; /* perhaps */
};

static struct x86_rules *x86_rules_new(struct code *code, struct address_range wanted,
				       struct address_range stretch)
{
	struct x86_rules *rules = mem_new(struct x86_rules);
	u64 start = wanted.start - MIN(wanted.start - stretch.start, INSN_MARGIN_BYTES);
	u64 end = wanted.end + MIN(stretch.end - wanted.end, INSN_MARGIN_BYTES);
	u32 len;

	x86_trial_init(&rules->trial, code, (struct address_range){ start, end });
	len = rules->trial.window.len;
	rules->start = MIN(wanted.start - start, len);
	rules->end = MIN(wanted.end - start, len);
	rules->entry = MIN(code_elf(code)->entry - start, X86_NOWHERE);
	rules->window_is_cut = end != stretch.end;
	rules->max_work = MIN_WORK + MAX_WORK_PER_BYTE * len;
	return rules;
}

static void mark(struct x86_trial *trial, u32 at, u32 flags)
{
	if (at < trial->window.len)
		trial->cells[at].flags |= flags;
}

/* Compilers put no data among x86-64's instructions. */
static void find_targets(struct x86_rules *rules)
{
	struct x86_trial *trial = &rules->trial;
	struct x86_insn insn = x86_decode(&trial->window, rules->at);

	mark(trial, rules->at, X86_BEGINS);
	if ((insn.action == X86_BRANCH || insn.action == X86_JUMP) && insn.target < rules->at)
		vec_push(&rules->branches, (struct branch){ rules->at, insn.target });
	rules->at += insn.bytes;
	if (insn.action == X86_CALL && insn.target < trial->window.len)
		vec_push(&rules->calls, (struct branch){ rules->at, insn.target });
	if (insn.action == X86_CALL && insn.target != rules->at)
		mark(trial, insn.target, X86_CALLED);
	else
		mark(trial, insn.target, insn.action == X86_PLAIN ? X86_POINTED_TO : X86_TARGET);
}

static void count_regions(struct x86_rules *rules)
{
	struct x86_trial *trial = &rules->trial;

	for (u32 end = MIN(rules->at + CELLS_PER_WORK, trial->window.len); rules->at < end;
	     rules->at++) {
		rules->region += !(~trial->cells[rules->at].flags & (X86_CALLED | X86_BEGINS));
		trial->cells[rules->at].region = rules->region;
	}
}

/* No function makes a call before it has moved rsp or branched. */
static bool is_cold_part(const struct x86_trial *trial, u32 at)
{
	for (u32 i = 0; i < MAX_LEAD_INSNS; i++) {
		struct x86_insn insn = x86_decode(&trial->window, at);

		if (insn.action != X86_PLAIN || insn.clobbers_sp)
			return insn.action == X86_CALL;
		at += insn.bytes;
	}
	return false;
}

/* The linker puts all the cold parts first, and unlike what follows they are not aligned. */
static void find_cold_end(struct x86_rules *rules, struct branch branch)
{
	struct x86_trial *trial = &rules->trial;

	if (x86_decode(&trial->window, branch.from).action != X86_BRANCH ||
	    !is_cold_part(trial, branch.to))
		return;
	for (trial->cold_end = branch.to; trial->cold_end < branch.from; trial->work++) {
		struct x86_insn insn = x86_decode(&trial->window, trial->cold_end);

		trial->cold_end += insn.bytes;
		if (insn.action == X86_PADDING && insn.bytes > 1)
			break;
	}
}

static void find_far_target(struct x86_rules *rules)
{
	struct branch branch = rules->branches.at[rules->at++];

	if (!x86_leaves_region(&rules->trial, branch.from, branch.to))
		return;
	mark(&rules->trial, branch.to, X86_FAR_TARGET);
	if (rules->window_is_cut && !rules->trial.cold_end)
		find_cold_end(rules, branch);
}

static void find_dead_end(struct x86_rules *rules)
{
	struct branch call = rules->calls.at[rules->at++];
	struct x86_trial *trial = &rules->trial;

	if (x86_flags(trial, x86_skip_padding(trial, call.from)) & (X86_CALLED | X86_FAR_TARGET))
		mark(trial, call.to, X86_DEAD_END);
}

/*
 * Most cold parts end in a call that never returns. The next is of another function, which may lie
 * outside the window, and has no prologue to tell it by.
 */
static bool may_begin_cold_part(const struct x86_trial *trial, u32 at)
{
	return at < trial->cold_end ||
	       x86_flags(trial, at) & (X86_FAR_TARGET | X86_AFTER_COLD_CALL);
}

static bool commit(struct x86_rules *rules, u32 at, u32 frame, bool is_certain)
{
	struct x86_trial *trial = &rules->trial;
	bool is_cold = frame != trial->entry_frame && may_begin_cold_part(trial, at);

	if (!x86_trial_run(trial, at, frame, is_certain))
		return false;
	vec_for_each(path, &trial->after_calls) {
		if (x86_leaves_region(trial, at, path->at - 1) != is_cold)
			mark(trial, path->at, X86_AFTER_COLD_CALL);
		vec_push(&rules->after_calls, *path);
	}
	vec_for_each(path, &trial->far_defaults)
		vec_push(&rules->far_defaults, *path);
	return true;
}

/*
 * A library's entry may be an ordinary function. A program's clears rbp, and glibc's dynamic linker
 * passes on rsp. Those lead to no ret that could prove anything.
 */
static bool is_program_entry(const struct x86_rules *rules, u32 at)
{
	const struct code_window *window = &rules->trial.window;

	if (at != rules->entry)
		return false;
	at += window_has(window, at, ENDBR64) ? 4 : 0;
	return window_has(window, at, "\x31\xed") || window_has(window, at, "\x48\x31\xed") ||
	       window_has(window, at, "\x48\x89\xe7\xe8");
}

static void follow_called(struct x86_rules *rules)
{
	struct x86_trial *trial = &rules->trial;
	u32 at = rules->at++, frame = trial->entry_frame;

	if (is_program_entry(rules, at))
		frame = x86_add_frame(trial, (struct x86_frame){ .is_outermost = true });
	else if (~x86_flags(trial, at) & (X86_CALLED | X86_BEGINS))
		return;
	if (commit(rules, at, frame, true))
		mark(trial, at, X86_FUNCTION | (trial->seen & X86_SEEN_RETURN ? X86_RETURNS : 0));
}

/* Nothing else is known to lead to the place after the call, and no function is aligned there. */
static bool is_mere_continuation(const struct x86_trial *trial, u32 at)
{
	enum x86_action action = x86_decode(&trial->window, at).action;

	return !(x86_flags(trial, at) & (X86_CALLED | X86_POINTED_TO | X86_TARGET)) &&
	       action != X86_PADDING && !window_has(&trial->window, at, ENDBR64);
}

/*
 * What follows a call that never returns may be anything. If it is another function, it is entered
 * with another alignment than the call had, so its own calls would be misaligned with that frame.
 */
static bool goes_on_after_call(struct x86_trial *trial, u32 at, u32 frame, bool is_likely)
{
	if (!frame || x86_flags(trial, at) & X86_CALLED || !x86_trial_probe(trial, at, frame))
		return false;
	if (trial->seen & X86_SEEN_PROOF)
		return true;
	if (!is_likely || may_begin_cold_part(trial, at) || trial->seen & X86_SEEN_DOUBT)
		return false;
	/* The next function would set up a frame pointer of its own before it made a call. */
	if (x86_frame(trial, frame).has_frame_pointer && trial->after_calls.len)
		return x86_frame(trial, trial->after_calls.at[0].frame).has_frame_pointer;
	return x86_frame(trial, frame).sp % X86_STACK_ALIGNMENT == 0 &&
	       trial->seen & X86_SEEN_ALIGNED_CALL;
}

/* Even a function that can return may be called so that it does not, as the last thing in another. */
static bool may_begin_function(const struct x86_trial *trial, u32 at)
{
	struct x86_insn insn = x86_decode(&trial->window, at);

	return (trial->window.address + at) % FUNCTION_ALIGNMENT == 0 ||
	       insn.action == X86_PUSH_FP || (insn.action == X86_MOVE_SP && insn.number < 0);
}

static bool call_returns(struct x86_trial *trial, struct x86_path path)
{
	struct x86_frame frame = x86_frame(trial, path.frame);
	bool is_plain = is_mere_continuation(trial, path.at);

	if (x86_flags(trial, path.callee) & X86_RETURNS &&
	    (frame.is_outermost || (is_plain && !may_begin_function(trial, path.at))))
		return true;
	if (frame.is_outermost)
		return is_plain && x86_decode(&trial->window, path.at).action != X86_MOVE_SP &&
		       x86_decode(&trial->window, path.at).action != X86_PUSH_FP;
	return goes_on_after_call(trial, path.at, path.frame,
				  is_plain && !(x86_flags(trial, path.callee) & X86_DEAD_END));
}

static void follow_after_call(struct x86_rules *rules)
{
	struct x86_path path = rules->after_calls.at[--rules->after_calls.len];
	struct x86_trial *trial = &rules->trial;

	if (path.at < trial->window.len && !trial->cells[path.at].frame &&
	    call_returns(trial, path))
		commit(rules, path.at, path.frame, false);
}

static void follow_far_default(struct x86_rules *rules)
{
	struct x86_path path = rules->far_defaults.at[--rules->far_defaults.len];
	struct x86_trial *trial = &rules->trial;

	if (goes_on_after_call(trial, path.at, path.frame, false))
		commit(rules, path.at, path.frame, false);
}

/* Whether the code with the next frame is more of the function that has jumped through a register. */
static bool is_between_cases(struct x86_rules *rules)
{
	struct x86_trial *trial = &rules->trial;
	u32 from = MAX(rules->gap_end, rules->at);

	for (rules->gap_end = from; rules->gap_end < trial->window.len; rules->gap_end++)
		if (trial->cells[rules->gap_end].frame)
			break;
	trial->work += (rules->gap_end - from) / CELLS_PER_WORK;
	return rules->jump_frame && trial->cells[rules->gap_end].frame == rules->jump_frame &&
	       !(trial->cells[rules->gap_end].flags & X86_FUNCTION);
}

/*
 * A function that never returns, or goes straight to a computed goto, shows its frame by aligning the
 * stack, which a case would not. One that only passes a call on must have its address taken, with no
 * computed goto around.
 */
static bool is_like_function(const struct x86_rules *rules)
{
	const struct x86_trial *trial = &rules->trial;
	bool has_cases = rules->jump_frame && rules->jump_frame != trial->entry_frame;
	bool is_pointed_to = x86_flags(trial, rules->at) & X86_POINTED_TO;

	if (trial->seen & (X86_SEEN_PROOF | X86_SEEN_DOUBT))
		return trial->seen & X86_SEEN_PROOF;
	if (trial->seen & (X86_SEEN_ALIGNED_CALL | X86_SEEN_ALIGNED_JUMP))
		return is_pointed_to || !has_cases ||
		       x86_frame(trial, rules->jump_frame).sp % X86_STACK_ALIGNMENT == 0;
	return is_pointed_to && !has_cases && trial->seen == X86_SEEN_JUMP &&
	       !trial->after_calls.len;
}

static bool try_entry(struct x86_rules *rules)
{
	struct x86_trial *trial = &rules->trial;
	bool is_inside;

	if (!x86_trial_probe(trial, rules->at, trial->entry_frame) || !is_like_function(rules))
		return false;
	is_inside = trial->seen & X86_SEEN_JOIN ||
		    (rules->jump_frame == trial->entry_frame && is_between_cases(rules));
	if (!commit(rules, rules->at, trial->entry_frame, false))
		return false;
	if (!is_inside)
		mark(trial, rules->at, X86_FUNCTION);
	return true;
}

/* A new function would have to move rsp by an odd number of words before such a call. */
static bool is_next_case(const struct x86_rules *rules)
{
	const struct x86_trial *trial = &rules->trial;

	return rules->last_frame == rules->jump_frame && !may_begin_cold_part(trial, rules->at) &&
	       (trial->seen & (X86_SEEN_ABI_CALL | X86_SEEN_DOUBT)) == X86_SEEN_ABI_CALL;
}

static bool try_case(struct x86_rules *rules)
{
	struct x86_trial *trial = &rules->trial;

	if (!rules->jump_frame || !x86_trial_probe(trial, rules->at, rules->jump_frame))
		return false;
	if (trial->seen & X86_SEEN_PROOF || is_next_case(rules) ||
	    (trial->seen & (X86_SEEN_JUMP | X86_SEEN_ALIGNED_CALL) && is_between_cases(rules)))
		return commit(rules, rules->at, rules->jump_frame, false);
	rules->has_left_case = true;
	return false;
}

/* A function without a frame seldom jumps far within itself, and never over the start of another. */
static bool leaves_function(struct x86_trial *trial, u32 from, u32 to)
{
	u32 low = MIN(from, to), high = MAX(from, to);

	if (high - low > NEAR_BYTES)
		return true;
	trial->work += (high - low) / CELLS_PER_WORK;
	while (low < high)
		if (trial->cells[++low].flags & X86_FUNCTION)
			return true;
	return false;
}

static void mark_tail_call(struct x86_trial *trial, u32 at, u32 target)
{
	if (target < trial->window.len && trial->cells[at].frame == trial->entry_frame &&
	    trial->cells[target].frame == trial->entry_frame && leaves_function(trial, at, target))
		mark(trial, target, X86_FUNCTION);
}

/* Code that nothing known leads to may be a function, a case of a switch, or follow a call after all. */
static void fill_gap(struct x86_rules *rules)
{
	struct x86_trial *trial = &rules->trial;
	struct x86_insn insn = x86_decode(&trial->window, rules->at);
	const struct x86_cell *cell = &trial->cells[rules->at];
	bool is_padding = insn.action == X86_PADDING || insn.action == X86_TRAP;

	if (!cell->frame && !is_padding && cell->flags & X86_BEGINS &&
	    (!rules->goes_on || cell->flags & (X86_TARGET | X86_POINTED_TO)) && !try_entry(rules) &&
	    !try_case(rules) &&
	    goes_on_after_call(trial, rules->at, rules->call_frame,
			       !rules->jump_frame && !(cell->flags & X86_POINTED_TO) &&
				       !(x86_flags(trial, rules->callee) & X86_DEAD_END)))
		commit(rules, rules->at, rules->call_frame, false);
	if (cell->flags & (X86_FUNCTION | X86_CALLED))
		rules->jump_frame = 0;
	if (cell->frame ? !is_padding : insn.action >= X86_MOVE_SP && insn.action <= X86_LEAVE)
		rules->last_frame = cell->frame;
	if (insn.action == X86_JUMP)
		mark_tail_call(trial, rules->at, insn.target);
	if (insn.action == X86_JUMP_REGISTER && cell->frame &&
	    (cell->frame != trial->entry_frame || !rules->jump_frame))
		rules->jump_frame = cell->frame;
	if (insn.action != X86_PADDING) {
		rules->call_frame = insn.action == X86_CALL ? cell->frame : 0;
		rules->callee = insn.target;
		rules->goes_on = !cell->frame && insn.action < X86_JUMP && insn.action != X86_CALL;
	}
	do
		rules->at++;
	while (rules->at < trial->window.len && !(trial->cells[rules->at].flags & X86_BEGINS));
}

static struct fieldprof_rule rule_of(struct x86_frame frame)
{
	if (frame.is_outermost)
		return (struct fieldprof_rule){ .kind = FIELDPROF_RULE_OUTERMOST };
	if (!frame.sp && !frame.has_frame_pointer)
		return (struct fieldprof_rule){ .kind = FIELDPROF_RULE_NONE };
	return (struct fieldprof_rule){
		.kind = FIELDPROF_RULE_CALLED,
		.base = frame.has_frame_pointer ? FIELDPROF_FP : FIELDPROF_SP,
		.cfa = frame.has_frame_pointer ? X86_RECORD_DEPTH : frame.sp,
		.pc = -X86_ENTRY_DEPTH,
		.fp = frame.saved_fp > 0 ? -frame.saved_fp :
		      frame.saved_fp	 ? FIELDPROF_SLOT_LOST :
					   FIELDPROF_SLOT_SAME,
		.fp2 = FIELDPROF_SLOT_LOST,
		.lr = FIELDPROF_SLOT_LOST,
	};
}

/* A function reaches up to the next, but not through what has no frame at its end. */
static void trace(const struct x86_rules *rules, traced_function_vec *functions, u32 at)
{
	const struct x86_trial *trial = &rules->trial;
	bool begins = trial->cells[at].flags & X86_FUNCTION;

	if (!trial->cells[at].frame)
		return;
	if (begins || !functions->len ||
	    vec_last(functions)->start < trial->window.address + rules->start)
		vec_push(functions, (struct traced_function){ .start = trial->window.address + at,
							      .is_continued = !begins });
	vec_last(functions)->end = trial->window.address + rules->at;
}

static void add_rule(struct x86_rules *rules, struct table_builder *builder)
{
	const struct x86_trial *trial = &rules->trial;
	const struct x86_cell *cell = &trial->cells[rules->at];
	u64 address = trial->window.address + rules->at;
	struct fieldprof_rule rule = {};

	if (cell->frame)
		rule = rule_of(x86_frame(trial, cell->frame));
	if (cell->flags & X86_FUNCTION)
		table_builder_start_function(builder, address);
	table_builder_set(builder, address, table_builder_rule(builder, &rule));
	do
		rules->at++;
	while (rules->at < rules->end && trial->cells[rules->at].frame == cell->frame &&
	       !(trial->cells[rules->at].flags & X86_FUNCTION));
	if (builder->traced)
		trace(rules, builder->traced, cell - trial->cells);
	if (rules->at == rules->end)
		table_builder_set(builder, trial->window.address + rules->end, NO_RULE);
}

static u32 phase_end(const struct x86_rules *rules)
{
	switch (rules->phase) {
	case FIND_FAR_TARGETS:
		return rules->branches.len;
	case FIND_DEAD_ENDS:
		return rules->calls.len;
	case FOLLOW_AFTER_CALLS:
		return 0;
	case FILL_GAPS_AGAIN:
		return rules->has_left_case ? rules->trial.window.len : 0;
	default:
		return rules->trial.window.len;
	}
}

/* Returns false at the end of the phase. */
static bool advance(struct x86_rules *rules, struct table_builder *builder)
{
	struct x86_trial *trial = &rules->trial;
	bool has_time = trial->work < rules->max_work;

	if (rules->phase == ADD_RULES) {
		rules->at = MAX(rules->at, rules->start);
		if (rules->at < rules->end)
			add_rule(rules, builder);
		return rules->at < rules->end;
	}
	if (rules->phase >= FOLLOW_AFTER_CALLS && rules->after_calls.len && has_time) {
		follow_after_call(rules);
		return true;
	}
	if (rules->phase >= FOLLOW_AFTER_CALLS && rules->far_defaults.len && has_time) {
		follow_far_default(rules);
		return true;
	}
	if (rules->at >= phase_end(rules) || !has_time)
		return false;
	if (rules->phase == FIND_TARGETS)
		find_targets(rules);
	else if (rules->phase == COUNT_REGIONS)
		count_regions(rules);
	else if (rules->phase == FIND_FAR_TARGETS)
		find_far_target(rules);
	else if (rules->phase == FIND_DEAD_ENDS)
		find_dead_end(rules);
	else if (rules->phase == FOLLOW_CALLED)
		follow_called(rules);
	else
		fill_gap(rules);
	return true;
}

static bool x86_rules_step(struct x86_rules *rules, struct table_builder *builder, int *budget)
{
	while (rules->phase != DONE && *budget > 0) {
		u32 before = rules->trial.work;

		if (!advance(rules, builder)) {
			rules->phase++;
			rules->at = rules->gap_end = rules->call_frame = rules->jump_frame = 0;
			rules->goes_on = false;
		}
		*budget -= 1 + BUDGET_PER_WORK * (rules->trial.work - before);
	}
	return rules->phase != DONE;
}

static void x86_rules_free(struct x86_rules *rules)
{
	x86_trial_free(&rules->trial);
	vec_free(&rules->after_calls);
	vec_free(&rules->far_defaults);
	vec_free(&rules->branches);
	vec_free(&rules->calls);
	free(rules);
}

const struct x86_rules_ops x86_rules_ops = {
	.start = x86_rules_new,
	.step = x86_rules_step,
	.free = x86_rules_free,
};
