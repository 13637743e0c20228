/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/flow_state.h: registers and stack words, in terms of what they held where a path began. */
#ifndef UNWIND_FLOW_STATE_H
#define UNWIND_FLOW_STATE_H

#include "unwind/flow.h"

#define FLOW_MAX_LOADS 2
#define FLOW_WORDS 16

/* The first value of the register @root, plus offsets[0], loaded from, plus offsets[1]... */
struct flow_value {
	u16 root;
	u16 loads;
	u32 offsets[FLOW_MAX_LOADS + 1];
};

struct flow_state {
	const struct flow_machine *machine;
	struct flow_value registers[FLOW_REGISTERS];
	/* Only the stores that can matter to a rule. */
	struct flow_word {
		struct flow_value address;
		struct flow_value value;
	} words[FLOW_WORDS];
	u8 nr_words;
	bool lr_is_saved;
};

void flow_state_init(struct flow_state *state, const struct flow_machine *machine);
void flow_state_forget(struct flow_state *state, u64 registers);
void flow_state_call(struct flow_state *state);
/* Fails where a return address from a call on this path is saved: a new function has begun. */
bool flow_state_apply(struct flow_state *state, const struct flow_insn *insn);

/* Whether @reg, which may be FLOW_NONE, holds its first value. */
bool flow_state_is_same(const struct flow_state *state, unsigned int reg);
/* Whether @reg holds the first sp less some *@depth. */
bool flow_state_depth(const struct flow_state *state, unsigned int reg, int *depth);

/* The rule where the path began, if it now returns to the address in @via. */
struct unwind_rule flow_state_first_rule(const struct flow_state *state, unsigned int via);
/* The rule here, if the path began at a function's entry. */
struct unwind_rule flow_state_last_rule(const struct flow_state *state, bool sp_varies,
					bool prefers_fp2);

#endif
