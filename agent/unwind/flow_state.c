// SPDX-License-Identifier: GPL-2.0
#include "unwind/flow_state.h"

#define MAX_FRAME_BYTES (1 << 28)

/* The roots that are no registers. */
enum {
	CONSTANT = FLOW_REGISTERS,
	LINK,
	UNKNOWN
};

static const struct flow_value unknown = { .root = UNKNOWN };
static const struct unwind_rule no_rule;

static bool is_first(const struct flow_value *value, unsigned int reg)
{
	return value->root == reg && !value->loads && !value->offsets[0];
}

static bool equal(const struct flow_value *a, const struct flow_value *b)
{
	return a->offsets[0] == b->offsets[0] && a->root == b->root && a->loads == b->loads &&
	       a->offsets[1] == b->offsets[1] && a->offsets[2] == b->offsets[2];
}

static struct flow_value plus(struct flow_value value, u32 number)
{
	value.offsets[value.loads] += number;
	return value;
}

static struct flow_value value_of(const struct flow_state *state, unsigned int reg)
{
	return reg == FLOW_NONE ? (struct flow_value){ .root = CONSTANT } : state->registers[reg];
}

static bool is_base(const struct flow_machine *machine, unsigned int reg)
{
	return reg == machine->sp || reg == machine->fp || reg == machine->fp2;
}

void flow_state_init(struct flow_state *state, const struct flow_machine *machine)
{
	state->machine = machine;
	state->nr_words = 0;
	state->lr_is_saved = false;
	for (unsigned int reg = 0; reg < machine->nr_registers; reg++)
		state->registers[reg] = (struct flow_value){ .root = reg };
}

void flow_state_forget(struct flow_state *state, u64 registers)
{
	for (; registers; registers &= registers - 1)
		state->registers[__builtin_ctzll(registers)] = unknown;
}

void flow_state_call(struct flow_state *state)
{
	flow_state_forget(state, state->machine->call_clobbers);
	state->registers[state->machine->lr] = (struct flow_value){ .root = LINK };
}

static struct flow_word *find_word(struct flow_state *state, const struct flow_value *address)
{
	for (int i = 0; i < state->nr_words; i++)
		if (equal(&state->words[i].address, address))
			return &state->words[i];
	return NULL;
}

static struct flow_value load(struct flow_state *state, struct flow_value address)
{
	const struct flow_word *word;

	if (!is_base(state->machine, address.root) || address.loads == FLOW_MAX_LOADS)
		return unknown;
	word = find_word(state, &address);
	if (word)
		return word->value;
	address.loads++;
	return address;
}

static bool store(struct flow_state *state, struct flow_value address, unsigned int reg)
{
	const struct flow_machine *machine = state->machine;
	struct flow_value value = reg == FLOW_NONE ? unknown : state->registers[reg];
	bool is_link = is_first(&value, machine->lr) ||
		       (machine->carriers & FLOW_BIT(value.root) && is_first(&value, value.root));
	struct flow_word *word;

	if (value.root == LINK)
		return false;
	if (!is_base(machine, address.root))
		return true;
	word = find_word(state, &address);
	if (!word) {
		if (!is_link && reg != machine->lr &&
		    !(reg != FLOW_NONE && is_base(machine, reg)) &&
		    !is_first(&value, machine->fp) && !is_first(&value, machine->fp2))
			return true;
		if (state->nr_words == FLOW_WORDS)
			return false;
		word = &state->words[state->nr_words++];
	}
	*word = (struct flow_word){ address, value };
	state->lr_is_saved |= is_link;
	return true;
}

static struct flow_value compute(struct flow_state *state, const struct flow_op *op)
{
	struct flow_value value = value_of(state, op->source);
	struct flow_value other;

	switch (op->kind) {
	case FLOW_ADD:
		return plus(value, op->number);
	case FLOW_LOAD:
		return load(state, plus(value, op->number));
	case FLOW_ADD_REGISTER:
		other = value_of(state, op->number);
		if (value.root == CONSTANT)
			return plus(other, value.offsets[0]);
		return other.root == CONSTANT ? plus(value, other.offsets[0]) : unknown;
	case FLOW_SUB_REGISTER:
		other = value_of(state, op->number);
		return other.root == CONSTANT ? plus(value, -other.offsets[0]) : unknown;
	case FLOW_AND:
		value.offsets[0] &= op->number;
		break;
	default:
		value.offsets[0] |= op->number;
	}
	return value.root == CONSTANT ? value : unknown;
}

bool flow_state_apply(struct flow_state *state, const struct flow_insn *insn)
{
	for (const struct flow_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		if (op->kind != FLOW_STORE) {
			if (op->reg != FLOW_NONE)
				state->registers[op->reg] = compute(state, op);
		} else if (!store(state, plus(value_of(state, op->source), op->number), op->reg)) {
			return false;
		}
	}
	flow_state_forget(state, insn->clobbers);
	return true;
}

bool flow_state_is_same(const struct flow_state *state, unsigned int reg)
{
	return reg == FLOW_NONE || is_first(&state->registers[reg], reg);
}

bool flow_state_depth(const struct flow_state *state, unsigned int reg, int *depth)
{
	struct flow_value value = value_of(state, reg);

	*depth = (int)-value.offsets[0];
	return value.root == state->machine->sp && !value.loads;
}

static struct unwind_rule checked(const struct flow_machine *machine, struct unwind_rule rule)
{
	int lowest = rule.base == UNWIND_SP ? 0 : -MAX_FRAME_BYTES;

	if (rule.pc.place == SLOT_LOST || rule.cfa_offset % 4 || rule.cfa_offset < lowest ||
	    rule.cfa_offset > MAX_FRAME_BYTES)
		return no_rule;
	if (rule.pc.place == SLOT_SAVED &&
	    (rule.pc.offset < machine->pc_offset_min || rule.pc.offset > machine->pc_offset_max ||
	     (!rule.cfa_is_saved && rule.cfa_offset + rule.pc.offset < lowest)))
		return no_rule;
	return rule;
}

/* Where, at the start, was the value that @via has now and that the caller expects in @reg? */
static struct rule_slot first_slot(const struct flow_state *state, unsigned int via,
				   unsigned int reg)
{
	const struct flow_value *cfa = &state->registers[state->machine->sp];
	const struct flow_value *value;

	if (via == FLOW_NONE)
		return (struct rule_slot){ SLOT_LOST, 0 };
	value = &state->registers[via];
	if (is_first(value, reg))
		return (struct rule_slot){ SLOT_SAME, 0 };
	if (value->root != cfa->root || value->loads != cfa->loads + 1 ||
	    value->offsets[value->loads] || (cfa->loads && value->offsets[0] != cfa->offsets[0]))
		return (struct rule_slot){ SLOT_LOST, 0 };
	return (struct rule_slot){ SLOT_SAVED,
				   (int)(value->offsets[cfa->loads] - cfa->offsets[cfa->loads]) };
}

struct unwind_rule flow_state_first_rule(const struct flow_state *state, unsigned int via)
{
	const struct flow_machine *machine = state->machine;
	const struct flow_value *cfa = &state->registers[machine->sp];
	struct unwind_rule rule = { .kind = RULE_CALLED, .base = UNWIND_SP };

	if (!is_base(machine, cfa->root) || cfa->loads > 1 || cfa->offsets[1])
		return no_rule;
	if (cfa->root != machine->sp)
		rule.base = cfa->root == machine->fp ? UNWIND_FP : UNWIND_FP2;
	rule.cfa_offset = (int)cfa->offsets[0];
	rule.cfa_is_saved = cfa->loads;
	rule.pc = first_slot(state, via, machine->lr);
	rule.fp = first_slot(state, machine->fp, machine->fp);
	rule.fp2 = first_slot(state, machine->fp2, machine->fp2);
	return checked(machine, rule);
}

/* Where is the first value of @reg now? What sp has moved past may be gone. */
static struct rule_slot last_slot(const struct flow_state *state, unsigned int reg)
{
	unsigned int sp = state->machine->sp;
	int depth;

	if (reg == FLOW_NONE)
		return (struct rule_slot){ SLOT_LOST, 0 };
	if (!flow_state_depth(state, sp, &depth))
		depth = MAX_FRAME_BYTES;
	for (const struct flow_word *word = state->words; word < state->words + state->nr_words;
	     word++) {
		int offset = (int)word->address.offsets[0];

		if (is_first(&word->value, reg) && word->address.root == sp &&
		    !word->address.loads && (s64)offset + depth >= 0)
			return (struct rule_slot){ SLOT_SAVED, offset };
	}
	return (struct rule_slot){ flow_state_is_same(state, reg) ? SLOT_SAME : SLOT_LOST, 0 };
}

struct unwind_rule flow_state_last_rule(const struct flow_state *state, bool sp_varies,
					bool prefers_fp2)
{
	const struct flow_machine *machine = state->machine;
	struct unwind_rule rule = { .kind = RULE_CALLED, .base = UNWIND_SP };

	if (sp_varies || !flow_state_depth(state, machine->sp, &rule.cfa_offset)) {
		rule.base = prefers_fp2 ? UNWIND_FP2 : UNWIND_FP;
		if (!flow_state_depth(state, prefers_fp2 ? machine->fp2 : machine->fp,
				      &rule.cfa_offset))
			return no_rule;
	}
	rule.pc = last_slot(state, machine->lr);
	rule.fp = last_slot(state, machine->fp);
	rule.fp2 = last_slot(state, machine->fp2);
	return checked(machine, rule);
}
