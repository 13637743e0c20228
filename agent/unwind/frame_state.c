// SPDX-License-Identifier: GPL-2.0
#include "unwind/frame_state.h"

#define MAX_FRAME_BYTES (1 << 28)
#define MAX_SHORT 0x7fff
#define CHAIN_PC_SLOT 4

static u32 own_register(const struct insn_set *set, enum kept_value kept)
{
	if (kept == KEPT_PC)
		return set->lr;
	/* A walk by the back chain needs no frame pointer. */
	if (set->has_back_chain)
		return INSN_NONE;
	return kept == KEPT_FP ? set->fp : set->fp2;
}

static void init_unknown(struct frame_layout *frame, bool is_thumb)
{
	*frame = (struct frame_layout){
		.sp = NO_OFFSET,
		.fp = NO_OFFSET,
		.fp2 = NO_OFFSET,
		.slot = { NO_OFFSET, NO_OFFSET, NO_OFFSET },
		.holder = { INSN_NONE, INSN_NONE, INSN_NONE },
		.anchor = INSN_NONE,
		.is_thumb = is_thumb,
	};
}

void frame_init_entry(struct frame_layout *frame, const struct insn_set *set, bool is_thumb)
{
	init_unknown(frame, is_thumb);
	frame->sp = 0;
	for (int kept = 0; kept < KEPT_VALUES; kept++)
		frame->holder[kept] = own_register(set, kept);
}

void frame_init_outermost(struct frame_layout *frame, bool is_thumb)
{
	init_unknown(frame, is_thumb);
	frame->is_outermost = true;
}

/*
 * A register is trusted over a slot only once it has been restored. Before that, another path to
 * the same instruction may have overwritten it.
 */
static int place_of(const struct frame_layout *frame, const struct insn_set *set,
		    enum kept_value kept)
{
	u32 holder = frame->holder[kept];
	bool is_home = holder != INSN_NONE && holder == own_register(set, kept);

	if (frame->slot[kept] != NO_OFFSET && !(is_home && frame->restored & BIT(kept)))
		return frame->slot[kept];
	if (is_home)
		return FIELDPROF_SLOT_SAME;
	if (set->has_back_chain && (holder == 0 || holder == 12))
		return holder ? FIELDPROF_SLOT_IN_FP : FIELDPROF_SLOT_IN_FP2;
	return FIELDPROF_SLOT_LOST;
}

static bool keeps_alike(const struct frame_layout *old, const struct frame_layout *new,
			const struct insn_set *set, enum kept_value kept)
{
	int place = place_of(old, set, kept);

	if (place == FIELDPROF_SLOT_LOST)
		return true;
	return place & 1 ? old->holder[kept] == new->holder[kept] : place == new->slot[kept];
}

static bool shares_frame_pointer(const struct frame_layout *old, const struct frame_layout *new)
{
	return (old->fp != NO_OFFSET && old->fp == new->fp) ||
	       (old->fp2 != NO_OFFSET && old->fp2 == new->fp2);
}

bool frame_agrees(const struct frame_layout *old, const struct frame_layout *new,
		  const struct insn_set *set, struct function_traits *traits)
{
	if (old->is_thumb != new->is_thumb || old->is_outermost != new->is_outermost ||
	    !keeps_alike(old, new, set, KEPT_PC))
		return false;
	traits->loses_fp = !keeps_alike(old, new, set, KEPT_FP) ||
			   !keeps_alike(old, new, set, KEPT_FP2);
	if (old->has_link)
		return new->has_link && old->link_at == new->link_at &&
		       old->anchor_value == new->anchor_value;
	if (old->sp != NO_OFFSET && old->sp == new->sp)
		return true;
	if (old->sp == NO_OFFSET && old->fp == NO_OFFSET && old->fp2 == NO_OFFSET)
		return old->anchor == INSN_NONE ||
		       (old->anchor == new->anchor && old->anchor_value == new->anchor_value);
	traits->moves_sp = true;
	return !set->has_back_chain && shares_frame_pointer(old, new);
}

void frame_add_fork(struct frame_layout *frame, const struct frame_layout *forked,
		    const struct insn_set *set, u8 condition)
{
	if (!set->has_thumb || condition == INSN_SOMETIMES || frame->sp == NO_OFFSET ||
	    -(u32)forked->sp > MAX_SHORT)
		return;
	for (int kept = 0; kept < KEPT_VALUES; kept++) {
		int place = place_of(frame, set, kept);

		if (place_of(forked, set, kept) !=
		    (place & 1 || place >= forked->sp ? place : FIELDPROF_SLOT_SAME))
			return;
	}
	frame->fork_condition = condition;
	frame->fork_sp = forked->sp;
}

static bool set_base(struct fieldprof_rule *rule, enum fieldprof_register base, int offset)
{
	if (offset == NO_OFFSET)
		return false;
	rule->base = base;
	rule->cfa = -offset;
	return true;
}

static bool find_cfa(const struct frame_layout *frame, const struct insn_set *set, bool moves_sp,
		     struct fieldprof_rule *rule)
{
	if (set->has_back_chain && frame->has_link) {
		rule->cfa_is_saved = true;
		return true;
	}
	/* ARM code takes r11 for its frame pointer, and Thumb code r7. */
	if (!set->has_back_chain && (moves_sp || frame->sp == NO_OFFSET) &&
	    ((!frame->is_thumb && set_base(rule, FIELDPROF_FP2, frame->fp2)) ||
	     set_base(rule, FIELDPROF_FP, frame->fp) || set_base(rule, FIELDPROF_FP2, frame->fp2)))
		return true;
	if (frame->sp != NO_OFFSET)
		return frame->sp <= 0 && set_base(rule, FIELDPROF_SP, frame->sp);
	rule->kind = FIELDPROF_RULE_ANCHORED;
	rule->base = frame->has_link ? 0 : frame->anchor;
	rule->cfa_is_saved = frame->has_link;
	rule->cfa = frame->link_at;
	rule->lr = -frame->anchor_value;
	return rule->base != INSN_NONE;
}

struct fieldprof_rule frame_rule(const struct frame_layout *frame, const struct insn_set *set,
				 struct function_traits traits)
{
	int fp2 = place_of(frame, set, KEPT_FP2);
	struct fieldprof_rule rule = {
		.kind = FIELDPROF_RULE_CALLED,
		.pc = place_of(frame, set, KEPT_PC),
		.fp = traits.loses_fp ? FIELDPROF_SLOT_LOST : place_of(frame, set, KEPT_FP),
		.fp2 = traits.loses_fp || fp2 != (short)fp2 ? FIELDPROF_SLOT_LOST : fp2,
		.lr = FIELDPROF_SLOT_LOST,
	};

	if (frame->is_outermost)
		return (struct fieldprof_rule){ .kind = FIELDPROF_RULE_OUTERMOST };
	if (rule.pc == FIELDPROF_SLOT_LOST || !find_cfa(frame, set, traits.moves_sp, &rule))
		return (struct fieldprof_rule){ .kind = FIELDPROF_RULE_NONE };
	return rule;
}

static void know(struct frame_state *state, u32 reg, enum value_kind kind, u32 value)
{
	state->known |= BIT(reg);
	state->kind[reg] = kind;
	state->value[reg] = value;
}

static void know_in_frame(struct frame_state *state, u32 reg, enum value_kind kind, u32 value)
{
	know(state, reg, kind, value);
	state->in_frame |= BIT(reg);
}

void frame_state_load(struct frame_state *state, const struct frame_layout *frame)
{
	const struct insn_set *set = state->set;

	state->frame = *frame;
	state->has_changed = state->has_saved_spent = false;
	state->known = 0;
	state->in_frame = BIT(set->sp);
	if (frame->sp != NO_OFFSET)
		know(state, set->sp, VALUE_STACK, frame->sp);
	if (frame->fp != NO_OFFSET)
		know_in_frame(state, set->fp, VALUE_STACK, frame->fp);
	if (frame->fp2 != NO_OFFSET)
		know_in_frame(state, set->fp2, VALUE_STACK, frame->fp2);
	if (frame->anchor != INSN_NONE)
		know_in_frame(state, frame->anchor, VALUE_STACK, frame->anchor_value);
	for (int kept = 0; kept < KEPT_VALUES; kept++)
		if (frame->holder[kept] != INSN_NONE)
			know_in_frame(state, frame->holder[kept], VALUE_KEPT, kept);
}

void frame_state_spend_lr(struct frame_state *state)
{
	if (!(state->in_frame & BIT(state->set->lr)))
		know(state, state->set->lr, VALUE_SPENT, 0);
}

static void drop_link(struct frame_layout *frame)
{
	if (!frame->has_link)
		return;
	frame->has_link = false;
	frame->link_at = frame->anchor_value = 0;
}

static void drop_anchor(struct frame_state *state)
{
	if (state->frame.anchor == INSN_NONE)
		return;
	state->in_frame &= ~BIT(state->frame.anchor);
	state->frame.anchor = INSN_NONE;
	state->frame.anchor_value = 0;
}

static void find_other_holder(struct frame_state *state, enum kept_value kept)
{
	state->frame.holder[kept] = INSN_NONE;
	state->frame.restored &= ~BIT(kept);
	if (state->frame.slot[kept] != NO_OFFSET)
		return;
	for (u32 rest = state->known; rest; rest &= rest - 1) {
		u32 reg = __builtin_ctz(rest);

		if (state->kind[reg] == VALUE_KEPT && state->value[reg] == kept) {
			state->frame.holder[kept] = reg;
			state->in_frame |= BIT(reg);
			return;
		}
	}
}

void frame_state_lose(struct frame_state *state, u32 registers)
{
	const struct insn_set *set = state->set;
	struct frame_layout *frame = &state->frame;
	u32 lost = registers & state->in_frame;

	state->known &= ~registers;
	state->in_frame &= ~registers | BIT(set->sp);
	state->has_changed = true;
	if (lost & BIT(set->sp)) {
		frame->sp = NO_OFFSET;
		if (!set->has_back_chain)
			drop_link(frame);
	}
	if (frame->anchor != INSN_NONE && lost & BIT(frame->anchor))
		drop_anchor(state);
	if (lost & BIT(set->fp))
		frame->fp = NO_OFFSET;
	if (set->fp2 != INSN_NONE && lost & BIT(set->fp2))
		frame->fp2 = NO_OFFSET;
	for (int kept = 0; kept < KEPT_VALUES; kept++)
		if (frame->holder[kept] != INSN_NONE && lost & BIT(frame->holder[kept]))
			find_other_holder(state, kept);
}

static void set_sp(struct frame_state *state, int offset)
{
	struct frame_layout *frame = &state->frame;

	/* A signal may overwrite what lies below sp. */
	if (offset > frame->sp)
		for (int kept = 0; kept < KEPT_VALUES; kept++)
			if (frame->slot[kept] < offset)
				frame->slot[kept] = NO_OFFSET;
	if (!state->set->has_back_chain || offset >= 0)
		drop_link(frame);
	if (offset > frame->anchor_value)
		drop_anchor(state);
	frame->sp = offset;
	know(state, state->set->sp, VALUE_STACK, offset);
	state->has_changed = true;
}

static void set_stack(struct frame_state *state, u32 reg, int offset)
{
	const struct insn_set *set = state->set;
	u32 bit = BIT(reg);

	if (offset < -MAX_FRAME_BYTES || offset > MAX_FRAME_BYTES || state->frame.is_outermost) {
		frame_state_clobber(state, bit);
		return;
	}
	if (reg == set->sp) {
		set_sp(state, offset);
		return;
	}
	frame_state_clobber(state, bit);
	know(state, reg, VALUE_STACK, offset);
	if (reg == set->fp) {
		state->frame.fp = offset;
	} else if (reg == set->fp2) {
		state->frame.fp2 = offset;
	} else if (bit & set->anchors && offset == state->frame.sp && -(u32)offset <= MAX_SHORT) {
		drop_anchor(state);
		state->frame.anchor = reg;
		state->frame.anchor_value = offset;
	} else {
		return;
	}
	state->in_frame |= bit;
	state->has_changed = true;
}

static void set_kept(struct frame_state *state, u32 reg, enum kept_value kept)
{
	struct frame_layout *frame = &state->frame;
	u32 bit = BIT(reg);
	bool is_home;

	frame_state_clobber(state, bit);
	if (reg == state->set->sp)
		return;
	know(state, reg, VALUE_KEPT, kept);
	is_home = reg == own_register(state->set, kept);
	if (!is_home && frame->holder[kept] != INSN_NONE)
		return;
	if (frame->holder[kept] != INSN_NONE)
		state->in_frame &= ~BIT(frame->holder[kept]);
	frame->holder[kept] = reg;
	frame->restored |= is_home << kept;
	state->in_frame |= bit;
	state->has_changed = true;
}

static void set_plain(struct frame_state *state, u32 reg, enum value_kind kind, u32 value)
{
	frame_state_clobber(state, BIT(reg));
	if (reg != state->set->sp)
		know(state, reg, kind, value);
}

/* sp is unknown, but the way from it to the link is not. */
static void move_link(struct frame_state *state, int distance)
{
	struct frame_layout *frame = &state->frame;
	s64 link_at = (s64)frame->link_at - distance;

	if (state->set->has_back_chain && distance > 0) {
		set_sp(state, 0);
	} else if (link_at < 0 || link_at != (short)link_at) {
		frame_state_lose(state, BIT(state->set->sp));
	} else if (!state->set->has_back_chain) {
		frame->link_at = link_at;
		state->has_changed = true;
	}
}

static void add(struct frame_state *state, u32 reg, u32 source, u32 number)
{
	if (source == INSN_NONE)
		set_plain(state, reg, VALUE_NUMBER, number);
	else if (!(state->known & BIT(source)))
		if (reg == source && reg == state->set->sp && state->frame.has_link)
			move_link(state, number);
		else
			frame_state_clobber(state, BIT(reg));
	else if (state->kind[source] == VALUE_STACK)
		set_stack(state, reg, state->value[source] + number);
	else if (state->kind[source] != VALUE_KEPT)
		set_plain(state, reg, state->kind[source], state->value[source] + number);
	else if (!number)
		set_kept(state, reg, state->value[source]);
	else
		frame_state_clobber(state, BIT(reg));
}

static void load(struct frame_state *state, const struct insn_op *op)
{
	const struct frame_layout *frame = &state->frame;

	if (frame->has_link && op->source == state->set->sp && (int)op->number == frame->link_at) {
		set_stack(state, op->reg, frame->anchor_value);
		return;
	}
	if (frame_state_has(state, op->source, VALUE_STACK)) {
		int offset = state->value[op->source] + op->number;

		for (int kept = 0; kept < KEPT_VALUES; kept++) {
			if (frame->slot[kept] == offset && offset != NO_OFFSET) {
				set_kept(state, op->reg, kept);
				return;
			}
		}
	}
	frame_state_clobber(state, BIT(op->reg));
}

/* Code that aligns its stack by hand often keeps the old sp in the new frame. */
static void store_link(struct frame_state *state, const struct insn_op *op)
{
	struct frame_layout *frame = &state->frame;

	if (frame->has_link && (int)op->number == frame->link_at)
		frame_state_lose(state, BIT(state->set->sp));
	/* With a frame pointer, this is only the address of a variable. */
	if (frame->anchor == INSN_NONE || op->reg != frame->anchor || op->number > MAX_SHORT ||
	    frame->fp != NO_OFFSET || frame->fp2 != NO_OFFSET)
		return;
	state->in_frame &= ~BIT(frame->anchor);
	frame->anchor = INSN_NONE;
	frame->has_link = true;
	frame->link_at = op->number;
	state->has_changed = true;
}

static bool can_be_slot(int offset)
{
	return offset > -MAX_FRAME_BYTES && offset < MAX_FRAME_BYTES && offset % 4 == 0;
}

static void store(struct frame_state *state, const struct insn_op *op)
{
	struct frame_layout *frame = &state->frame;
	u32 stored;
	int offset;

	if (op->source == state->set->sp && frame_state_has(state, op->reg, VALUE_SPENT)) {
		state->has_saved_spent = state->has_changed = true;
		return;
	}
	if (!frame_state_has(state, op->source, VALUE_STACK)) {
		if (op->source == state->set->sp && !state->set->has_back_chain)
			store_link(state, op);
		return;
	}
	offset = state->value[op->source] + op->number;
	stored = frame_state_has(state, op->reg, VALUE_KEPT) ? state->value[op->reg] : KEPT_VALUES;
	for (u32 kept = 0; kept < KEPT_VALUES; kept++) {
		if (kept != stored && frame->slot[kept] == offset) {
			frame->slot[kept] = NO_OFFSET;
			state->has_changed = true;
		}
	}
	if (stored == KEPT_VALUES || !can_be_slot(offset))
		return;
	/* The first copy is the prologue's, unless the ABI has a place for that. */
	if (frame->slot[stored] != NO_OFFSET && !(frame->restored & BIT(stored)) &&
	    !(state->set->has_back_chain && offset == CHAIN_PC_SLOT))
		return;
	frame->slot[stored] = offset;
	frame->restored &= ~BIT(stored);
	state->has_changed = true;
}

void frame_state_run(struct frame_state *state, const struct insn_op *op)
{
	switch (op->kind) {
	case OP_ADD:
		add(state, op->reg, op->source, op->number);
		return;
	case OP_ADD_REGISTER:
	case OP_SUB_REGISTER:
		if (!frame_state_has(state, op->number, VALUE_NUMBER))
			break;
		add(state, op->reg, op->source,
		    op->kind == OP_ADD_REGISTER ? state->value[op->number] :
						  -state->value[op->number]);
		return;
	case OP_SET_TOP:
	case OP_OR:
		if (!frame_state_has(state, op->source, VALUE_NUMBER))
			break;
		set_plain(state, op->reg, VALUE_NUMBER,
			  op->kind == OP_OR ?
				  state->value[op->source] | op->number :
				  (state->value[op->source] & 0xffff) | op->number << 16);
		return;
	case OP_POSITION:
		set_plain(state, op->reg, VALUE_POSITION, op->number);
		return;
	case OP_LEAVE:
		set_stack(state, op->reg, 0);
		return;
	case OP_LOAD:
		load(state, op);
		return;
	case OP_STORE:
		store(state, op);
		return;
	case OP_CHAIN:
		/* A second link leads only to the first, as in the vDSO, so sp has to serve. */
		state->frame.has_link = !state->frame.has_link && !state->frame.is_outermost;
		state->has_changed = true;
		return;
	case OP_UNCHAIN:
		drop_link(&state->frame);
		state->has_changed = true;
		return;
	default:
		return;
	}
	frame_state_clobber(state, BIT(op->reg));
}
