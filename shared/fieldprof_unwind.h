/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Applies one rule of an unwind table. The module does so on a live stack, and the agent on a copy.
 * Any rule is safe to apply. The file that includes this defines, before it:
 *
 *	unwind_word: an unsigned type that holds any address of the task
 *	struct unwind_memory, with:
 *		code_mask: the bits of a return address that are neither a signature nor a mode
 *		is_32bit: whether words have 32 bits
 *		has_fp2: whether the machine has a FIELDPROF_FP2
 *		has_back_chain: whether the code may be PowerPC's
 *	bool unwind_read(struct unwind_memory *memory, unwind_word address, unwind_word *word)
 */
#ifndef FIELDPROF_UNWIND_H
#define FIELDPROF_UNWIND_H

#include "fieldprof_record.h"

#ifndef UNWIND_INLINE
#define UNWIND_INLINE inline __attribute__((__always_inline__))
#endif
#define UNWIND_RARELY(condition) __builtin_expect(!!(condition), 0)
/* Not 0, which means that there is no caller. */
#define UNWIND_LOST_LR 1
#define UNWIND_MAX_ARGUMENT_BYTES (2U << 20)

/* What a word is, if taken for a return address. */
enum unwind_target {
	UNWIND_NO_RETURN,
	UNWIND_MAY_RETURN, /* to a file's code; also if that cannot be told */
	UNWIND_GENERATED,
};

/* A frame pointer is seldom needed, so the walk notes where it was saved and reads it only then. */
struct unwind_register {
	unwind_word value;
	unwind_word saved_at; /* or 0 */
};

struct unwind_cursor {
	unwind_word pc;
	unwind_word sp;
	unwind_word lr; /* means nothing unless @interrupted */
	struct unwind_register fp;
	struct unwind_register fp2;
	bool interrupted; /* at @pc, which is otherwise a return address */
};

/* A register that is lost is 0, which no later step can get anywhere with. */
static UNWIND_INLINE unwind_word unwind_value(struct unwind_memory *memory,
					      struct unwind_register reg)
{
	unwind_word word;

	if (!reg.saved_at)
		return reg.value;
	return unwind_read(memory, reg.saved_at, &word) ? word : 0;
}

static UNWIND_INLINE void unwind_restore(struct unwind_register *reg, unwind_word cfa, __s32 slot)
{
	if (!UNWIND_RARELY(slot & FIELDPROF_SLOT_SAME))
		reg->saved_at = cfa + slot;
	else if (UNWIND_RARELY(slot != FIELDPROF_SLOT_SAME))
		*reg = (struct unwind_register){ 0, 0 };
}

static UNWIND_INLINE enum fieldprof_walk_end unwind_signal(struct unwind_memory *memory,
							   struct unwind_cursor *cursor,
							   const struct fieldprof_rule *rule)
{
	struct unwind_register lr = { 0, 0 };
	unwind_word frame = cursor->sp, pc, sp;

	if (!unwind_read(memory, frame + rule->pc, &pc) ||
	    !unwind_read(memory, frame + rule->cfa, &sp))
		return FIELDPROF_WALK_BAD_STACK;
	unwind_restore(&cursor->fp, frame, rule->fp);
	unwind_restore(&cursor->fp2, frame, rule->fp2);
	unwind_restore(&lr, frame, rule->lr);
	cursor->lr = unwind_value(memory, lr) ?: UNWIND_LOST_LR;
	cursor->pc = pc & memory->code_mask;
	cursor->sp = sp;
	cursor->interrupted = true;
	return FIELDPROF_WALK_GOES_ON;
}

static UNWIND_INLINE unwind_word unwind_unsaved_pc(struct unwind_memory *memory,
						   const struct unwind_cursor *cursor, __s32 slot)
{
	if (slot == FIELDPROF_SLOT_SAME)
		return cursor->interrupted && cursor->lr != UNWIND_LOST_LR ? cursor->lr : 0;
	if (!memory->has_back_chain || slot == FIELDPROF_SLOT_LOST)
		return 0;
	return unwind_value(memory, slot == FIELDPROF_SLOT_IN_FP ? cursor->fp : cursor->fp2);
}

/* A program starts with argc on top of its stack, and then argv, whose strings lie a little higher. */
static UNWIND_INLINE bool unwind_is_at_arguments(struct unwind_memory *memory, unwind_word sp)
{
	const unsigned int bytes = memory->is_32bit ? sizeof(__u32) : sizeof(__u64);
	unwind_word count, first;

	return unwind_read(memory, sp, &count) && count &&
	       count < UNWIND_MAX_ARGUMENT_BYTES / bytes &&
	       unwind_read(memory, sp + bytes, &first) && first > sp + count * bytes &&
	       first - sp < UNWIND_MAX_ARGUMENT_BYTES;
}

/*
 * Whether a null return address means that there is no caller. A program starts with a null link
 * register, which musl's tail calls pass on. PowerPC's entry code makes no call, but leaves a null
 * back chain.
 */
static UNWIND_INLINE bool unwind_is_outermost(struct unwind_memory *memory,
					      const struct unwind_cursor *cursor, unwind_word cfa,
					      __s32 slot)
{
	unwind_word chain;

	if (slot == FIELDPROF_SLOT_SAME)
		return cursor->interrupted && !cursor->lr &&
		       (cfa == cursor->sp || unwind_is_at_arguments(memory, cfa));
	if (slot & FIELDPROF_SLOT_SAME)
		return false;
	return memory->has_back_chain ? unwind_read(memory, cfa, &chain) && !chain :
					unwind_is_at_arguments(memory, cfa);
}

/* Tells a register that the tables have lost track of from a stack that makes no sense. */
static UNWIND_INLINE enum fieldprof_walk_end unwind_failure(const struct unwind_cursor *cursor,
							    const struct fieldprof_rule *rule)
{
	const struct unwind_register base = rule->base == FIELDPROF_FP ? cursor->fp : cursor->fp2;

	if (rule->base != FIELDPROF_SP && !base.value && !base.saved_at)
		return FIELDPROF_WALK_NO_RULE;
	return rule->pc == FIELDPROF_SLOT_SAME && !cursor->interrupted ? FIELDPROF_WALK_NO_RULE :
									 FIELDPROF_WALK_BAD_STACK;
}

/* unwind_step() for a rule of the kind FIELDPROF_RULE_CALLED. */
static UNWIND_INLINE enum fieldprof_walk_end unwind_call(struct unwind_memory *memory,
							 struct unwind_cursor *cursor,
							 const struct fieldprof_rule *rule)
{
	unwind_word cfa = cursor->sp, pc;

	if (UNWIND_RARELY(rule->base != FIELDPROF_SP))
		cfa = unwind_value(memory, rule->base == FIELDPROF_FP ? cursor->fp : cursor->fp2);
	cfa += rule->cfa;
	if (memory->has_back_chain && rule->cfa_is_saved && !unwind_read(memory, cfa, &cfa))
		return FIELDPROF_WALK_BAD_STACK;
	if (UNWIND_RARELY(cfa < cursor->sp))
		return unwind_failure(cursor, rule);

	if (UNWIND_RARELY(rule->pc & FIELDPROF_SLOT_SAME))
		pc = unwind_unsaved_pc(memory, cursor, rule->pc);
	else if (UNWIND_RARELY(!unwind_read(memory, cfa + rule->pc, &pc)))
		return FIELDPROF_WALK_BAD_STACK;
	if (UNWIND_RARELY(!pc))
		return unwind_is_outermost(memory, cursor, cfa, rule->pc) ?
			       FIELDPROF_WALK_WHOLE :
			       unwind_failure(cursor, rule);

	unwind_restore(&cursor->fp, cfa, rule->fp);
	if (memory->has_fp2)
		unwind_restore(&cursor->fp2, cfa, rule->fp2);
	cursor->pc = pc & memory->code_mask;
	cursor->sp = cfa;
	cursor->interrupted = false;
	return FIELDPROF_WALK_GOES_ON;
}

static inline enum fieldprof_walk_end unwind_injected(struct unwind_memory *memory,
						      struct unwind_cursor *cursor,
						      const struct fieldprof_rule *rule)
{
	struct unwind_register lr = { 0, 0 };
	unwind_word pc = 0;

	if (rule->pc & FIELDPROF_SLOT_SAME)
		pc = unwind_unsaved_pc(memory, cursor, rule->pc);
	else if (!unwind_read(memory, cursor->sp + rule->pc, &pc))
		return FIELDPROF_WALK_BAD_STACK;
	if (!pc)
		return unwind_failure(cursor, rule);
	unwind_restore(&lr, cursor->sp, rule->lr);
	*cursor = (struct unwind_cursor){
		.pc = pc & memory->code_mask,
		.sp = cursor->sp + rule->cfa,
		.lr = unwind_value(memory, lr) ?: UNWIND_LOST_LR,
		.interrupted = true,
	};
	return FIELDPROF_WALK_GOES_ON;
}

/* Moves @cursor to the caller if it is in one of ARM's kernel helpers that have no frame. */
static inline bool unwind_kernel_helper(struct unwind_memory *memory, struct unwind_cursor *cursor)
{
	if (!memory->is_32bit || !cursor->interrupted || cursor->lr <= UNWIND_LOST_LR ||
	    cursor->pc < FIELDPROF_KUSER_MEMORY_BARRIER || cursor->pc >= FIELDPROF_KUSER_END)
		return false;
	cursor->pc = cursor->lr & ~(unwind_word)1;
	cursor->interrupted = false;
	return true;
}

static inline __s32 unwind_slot_after_pop(__s32 slot, __s32 cfa)
{
	return slot & FIELDPROF_SLOT_SAME || slot >= -cfa ? slot : FIELDPROF_SLOT_SAME;
}

static inline void unwind_apply_flags(struct fieldprof_rule *rule, __u32 cpsr)
{
	/* For eq, cs, mi, vs, hi, ge, gt and al: a bit for each value of NZCV that meets it. */
	static const __u16 meets[8] = { 0xf0f0, 0xcccc, 0xff00, 0xaaaa,
					0x0c0c, 0xaa55, 0x0a05, 0xffff };

	if ((meets[rule->condition / 2 % 8] >> (cpsr >> 28) & 1) == rule->condition % 2)
		return;
	rule->cfa = rule->lr;
	rule->pc = unwind_slot_after_pop(rule->pc, rule->cfa);
	rule->fp = unwind_slot_after_pop(rule->fp, rule->cfa);
	rule->fp2 = unwind_slot_after_pop(rule->fp2, rule->cfa);
}

/* Whether an @anchor that is known shows the code to be the new thread, which has no caller. */
static inline bool unwind_is_new_thread(const struct fieldprof_rule *rule, unwind_word anchor)
{
	return rule->kind == FIELDPROF_RULE_CLONING && !anchor;
}

/*
 * unwind_step() for a rule of the kind FIELDPROF_RULE_ANCHORED or a later one. @anchor is the register
 * that it names, or 0 if that is not known or the stack pointer is no longer the sample's.
 */
static inline enum fieldprof_walk_end unwind_anchored(struct unwind_memory *memory,
						      struct unwind_cursor *cursor,
						      const struct fieldprof_rule *rule,
						      unwind_word anchor)
{
	struct fieldprof_rule called = *rule;

	if (rule->kind == FIELDPROF_RULE_COROUTINE)
		return FIELDPROF_WALK_NO_RULE;
	if (rule->kind == FIELDPROF_RULE_INJECTED)
		return unwind_injected(memory, cursor, rule);
	if (rule->cfa_is_saved) {
		anchor = rule->base == FIELDPROF_FP ? unwind_value(memory, cursor->fp) : cursor->sp;
		if (!unwind_read(memory, anchor + rule->cfa, &anchor))
			return FIELDPROF_WALK_BAD_STACK;
	}
	if (!anchor)
		return FIELDPROF_WALK_NO_RULE;
	if (rule->kind == FIELDPROF_RULE_MASKED) {
		if (memory->has_back_chain)
			anchor ^= unwind_value(memory, cursor->fp2);
		cursor->pc = anchor & memory->code_mask;
		cursor->interrupted = false;
		return FIELDPROF_WALK_GOES_ON;
	}
	called.base = FIELDPROF_SP;
	called.cfa_is_saved = 0;
	if (rule->kind == FIELDPROF_RULE_CONDITIONAL)
		unwind_apply_flags(&called, anchor);
	else if (rule->kind != FIELDPROF_RULE_CLONING)
		called.cfa = anchor + rule->lr - cursor->sp;
	return unwind_call(memory, cursor, &called);
}

/*
 * Moves @cursor to the caller and returns FIELDPROF_WALK_GOES_ON; or leaves it, and says why the walk
 * ends.
 */
static UNWIND_INLINE enum fieldprof_walk_end unwind_step(struct unwind_memory *memory,
							 struct unwind_cursor *cursor,
							 const struct fieldprof_rule *rule)
{
	if (rule->kind == FIELDPROF_RULE_CALLED)
		return unwind_call(memory, cursor, rule);
	if (rule->kind == FIELDPROF_RULE_SIGNAL)
		return unwind_signal(memory, cursor, rule);
	return rule->kind == FIELDPROF_RULE_OUTERMOST ? FIELDPROF_WALK_WHOLE :
							FIELDPROF_WALK_NO_RULE;
}

#endif
