// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel stacks on 32-bit PowerPC. Each frame points to its caller's, where the function saves its
 * return address. Interrupted code may have no frame, or have that address in a register.
 */
#include "../compat.h"
#include "code_path.h"
#include "kernel_stack.h"
#include "kernel_walk.h"

#define RT(insn) ((insn) >> 21 & 31)
#define LINK_SLOT (STACK_FRAME_LR_SAVE * sizeof(long))
#define ALWAYS 0x02800000 /* among a branch's options */

/* Where the return address is, if not in the general register of that number. */
enum {
	IN_LINK = PT_LNK,
	IN_STACK,
	NOT_KNOWN,
};

struct frame_state {
	bool has_frame;
	unsigned int caller;
	u32 loaded; /* a bit for each register that the path has loaded */
};

/* Returns whether that settles @state. */
static __always_inline bool follow_branch(struct code_path *path, u32 insn,
					  struct frame_state *state)
{
	unsigned long pc = path->pc - sizeof(insn);

	if (insn & 1 || insn == 0x4c000064) { /* a call; rfi */
		state->has_frame = true;
		state->caller = state->caller == NOT_KNOWN ? IN_STACK : state->caller;
		return true;
	}
	if (MATCHES(insn, 0xfc0007fe, 0x4c000020)) { /* blr */
		state->caller = state->caller == NOT_KNOWN ? IN_LINK : state->caller;
		return true;
	}

	if (MATCHES(insn, 0xfc000002, 0x48000000)) /* b */
		path->pc = pc + sign_extend32(insn, 25);
	else if (MATCHES(insn, 0xfc000002, 0x40000000)) /* bc */
		code_path_branch(path, pc + sign_extend32(insn, 15));
	else if (MATCHES(insn, 0xfc0007fe | ALWAYS, 0x4c000420 | ALWAYS)) /* bctr */
		code_path_turn_back(path);
	return false;
}

/* The same for any other instruction. @link_slot is the offset from r1 at which a frame would save it. */
static __always_inline bool follow(struct code_path *path, u32 insn, struct frame_state *state,
				   unsigned long link_slot)
{
	if (MATCHES(insn, 0xffff0000, 0x94210000) ||
	    MATCHES(insn, 0xffff07ff, 0x7c21016e)) { /* stwu r1, stwux r1 */
		/* After an epilogue it is the prologue of a function that was jumped to. */
		state->caller = state->caller == NOT_KNOWN ? IN_LINK : state->caller;
		return true;
	}
	if (MATCHES(insn, 0xffff0000, 0x38210000) ||
	    MATCHES(insn, 0xfc1f07ff, 0x7c010378)) { /* addi r1, mr r1 */
		state->has_frame = true;
		return state->caller != NOT_KNOWN;
	}
	if (insn == 0x90010000 + LINK_SLOT) { /* stw r0, as a function with no frame saves it */
		state->caller = state->caller == NOT_KNOWN ? 0 : state->caller;
		return true;
	}
	if (MATCHES(insn, 0xfc000000, 0x80000000)) /* lwz */
		state->loaded |= BIT(RT(insn));
	else if (insn == 0x0fe00000 || insn == 0x7fe00008) /* twui, trap */
		code_path_turn_back(path);
	else if (state->caller != NOT_KNOWN)
		return false;
	else if (MATCHES(insn, 0xfc1fffff, 0x7c0803a6)) /* mtlr */
		state->caller = state->loaded & BIT(RT(insn)) ? IN_STACK : RT(insn);
	else if (MATCHES(insn, 0xfc1fffff, 0x7c0802a6)) /* mflr */
		state->caller = IN_LINK;
	else if (MATCHES(insn, 0xfc1f0000, 0x90010000) && (insn & 0xffff) == link_slot) /* stw */
		state->caller = RT(insn);
	return false;
}

static struct frame_state find_state(unsigned long pc, unsigned long frame_bytes, int *budget)
{
	struct frame_state state = { .caller = NOT_KNOWN };
	struct code_path path = code_path_begin(pc & ~3UL, *budget);
	bool is_settled = false;
	const u32 *code;

	while (!is_settled && (code = code_path_next(&path, sizeof(*code)))) {
		u32 insn = *code;

		is_settled = MATCHES(insn, 0xf0000000, 0x40000000) ?
				     follow_branch(&path, insn, &state) :
				     follow(&path, insn, &state, frame_bytes + LINK_SLOT);
	}
	*budget -= code_path_cost(&path);
	if (!is_settled)
		state.caller = NOT_KNOWN;
	return state;
}

/* The registers of the kernel code that the frame from @sp to @next interrupted, or NULL. */
static const struct pt_regs *interrupted_registers(unsigned long sp, unsigned long next)
{
	unsigned long marker;

	if (next != sp + STACK_INT_FRAME_SIZE ||
	    !read_kernel(&marker, sp + STACK_INT_FRAME_MARKER) || marker != STACK_FRAME_REGS_MARKER)
		return NULL;
	return (void *)sp + STACK_INT_FRAME_REGS;
}

/* Whether entry code made the frame from @sp to @next, on its way from the user or the kernel. */
static bool is_entry_frame(const struct task_struct *task, unsigned long sp, unsigned long next)
{
	return sp + STACK_INT_FRAME_REGS == (unsigned long)task_pt_regs(task) ||
	       interrupted_registers(sp, next);
}

/* Stores the caller of the code that @regs are of. Returns the frame to go on from, or 0. */
static unsigned long leave_interrupted(const struct task_struct *task, const struct pt_regs *regs,
				       struct kernel_walk *walk)
{
	unsigned long pc, sp, next, caller, slot;
	struct frame_state state;

	if (!read_kernel(&pc, (unsigned long)&regs->nip) ||
	    !read_kernel(&sp, (unsigned long)&regs->gpr[1]) || !read_kernel(&next, sp))
		return 0;
	state = find_state(pc, next - sp, &walk->budget);
	/* Entry code has that frame for its own, and no caller. */
	if (state.has_frame && is_entry_frame(task, sp, next))
		return sp;
	if (state.caller == NOT_KNOWN) {
		*walk->at++ = FIELDPROF_FRAME_LINK_OR_SLOT;
		state = (struct frame_state){ .caller = IN_LINK };
	}
	sp = state.has_frame ? next : sp;
	slot = state.caller == IN_STACK ? sp + LINK_SLOT :
					  (unsigned long)regs + state.caller * sizeof(long);
	if (!read_kernel(&caller, slot) || caller < TASK_SIZE)
		return 0;
	*walk->at++ = caller;
	return sp;
}

/* The frame at the top of an interrupt stack is no function's, so nothing is saved for it. */
static bool saves_no_caller(unsigned long sp, unsigned long next)
{
	return COMPAT_POWERPC_SWITCHES_STACKS_INLINE && (sp ^ next) >= THREAD_SIZE;
}

static void follow_frames(const struct task_struct *task, unsigned long sp,
			  struct kernel_walk *walk)
{
	unsigned long next, pc;

	while (sp && kernel_walk_may_step(walk) && read_kernel(&next, sp)) {
		const struct pt_regs *saved = interrupted_registers(sp, next);

		/* The outermost frame points to the user's stack, or nowhere. */
		walk->is_whole = next < TASK_SIZE;
		if (walk->is_whole || !kernel_frame_follows(task, sp, next))
			return;
		walk->budget -= COST_KERNEL_FRAME;
		if (!read_kernel(&pc, saved ? (unsigned long)&saved->nip : next + LINK_SLOT))
			return;
		if (saved)
			*walk->at++ = FIELDPROF_FRAME_INTERRUPTED;
		if (saved || (pc >= TASK_SIZE && !saves_no_caller(sp, next)))
			*walk->at++ = pc;
		sp = saved ? leave_interrupted(task, saved, walk) : next;
	}
}

void arch_walk_kernel(struct pt_regs *regs, struct kernel_walk *walk)
{
	follow_frames(current, leave_interrupted(current, regs, walk), walk);
}

/* The stack pointer is that of __schedule()'s caller. */
void arch_walk_switch(struct pt_regs *regs, struct kernel_walk *walk)
{
	follow_frames(current, regs->gpr[1], walk);
}

void arch_walk_here(struct kernel_walk *walk)
{
	follow_frames(current, current_stack_frame(), walk);
}

/* _switch() has a frame like an exception's, in which an earlier one may have left its marker. */
unsigned long arch_walk_waiting(struct task_struct *task, struct kernel_walk *walk)
{
	unsigned long sp = READ_ONCE(task->thread.ksp), next, pc;
	const struct pt_regs *saved = (void *)sp + STACK_INT_FRAME_REGS;

	if (!read_kernel(&next, sp) || !read_kernel(&pc, (unsigned long)&saved->nip))
		return 0;
	/* A task that has yet to run has no caller. */
	walk->is_whole = !next;
	if (kernel_frame_follows(task, sp, next))
		follow_frames(task, next, walk);
	return pc;
}
