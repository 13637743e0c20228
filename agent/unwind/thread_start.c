// SPDX-License-Identifier: GPL-2.0
#include "unwind/thread_start.h"

#define NR_CLONE3 435
/* In instructions. */
#define BRANCH_REACH 4
#define CALL_REACH 12
#define EXIT_REACH 3

/* Returns the position of the first instruction that does more than go on, which is in @insn. */
static u32 skip_plain(const struct insn_set *set, const struct code_window *window, u32 at,
		      int reach, struct insn *insn)
{
	struct decoder decoder = { .window = window };

	for (;; at += insn->bytes) {
		insn_decode(set, &decoder, at, insn);
		if (insn->control != INSN_NEXT || !--reach)
			return at;
	}
}

/* A new thread has nothing to return to: it calls its function, and exits. */
static bool is_child(const struct insn_set *set, const struct code_window *window, u32 at)
{
	struct insn insn;

	at = skip_plain(set, window, at, CALL_REACH, &insn);
	if (insn.control != INSN_CALL)
		return insn.control == INSN_CALL_REGISTER;
	skip_plain(set, window, at + insn.bytes, EXIT_REACH, &insn);
	return insn.control == INSN_SYSTEM_CALL;
}

bool thread_start_find(const struct insn_set *set, const struct code_window *window, u32 number,
		       u32 at, struct thread_start *start)
{
	struct insn insn;
	u32 next;

	if (number != set->nr_clone && number != NR_CLONE3)
		return false;
	at = skip_plain(set, window, at, BRANCH_REACH, &insn);
	/* musl on PowerPC first steps around the negation of an error. */
	if (insn.control == INSN_BRANCH && insn.condition && insn.target == at + 2 * insn.bytes &&
	    set->has_back_chain && !is_child(set, window, insn.target))
		at = skip_plain(set, window, insn.target, BRANCH_REACH, &insn);
	if (insn.control != INSN_BRANCH || !insn.condition)
		return false;
	next = at + insn.bytes;
	if (is_child(set, window, insn.target))
		*start = (struct thread_start){ at & ~INSN_THUMB, next, insn.target };
	else if (is_child(set, window, next))
		*start = (struct thread_start){ at & ~INSN_THUMB, insn.target, next };
	else
		return false;
	return true;
}
