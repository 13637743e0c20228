// SPDX-License-Identifier: GPL-2.0
/* Kernel stacks on arm64: the frame records, and the link register where a function has no record. */
#include "code_path.h"
#include "kernel_stack.h"
#include "kernel_walk.h"

enum caller_place {
	CALLER_UNKNOWN,
	CALLER_IN_RECORD,
	CALLER_IN_LINK,
};

static unsigned long strip_signature(unsigned long address)
{
	return address | GENMASK(63, vabits_actual);
}

static __always_inline bool is_call(u32 insn)
{
	return MATCHES(insn, 0xfc000000, 0x94000000) ||
	       MATCHES(insn, 0xfeff0000, 0xd63f0000); /* bl, blr */
}

static __always_inline enum caller_place follow_branch(struct code_path *path, u32 insn)
{
	unsigned long pc = path->pc - sizeof(insn);

	if (is_call(insn))
		return CALLER_IN_RECORD;
	if (MATCHES(insn, 0xffff0000, 0xd65f0000)) /* ret */
		return CALLER_IN_LINK;

	if (MATCHES(insn, 0xfc000000, 0x14000000)) /* b */
		path->pc = pc + sign_extend64(insn, 25) * 4;
	else if (MATCHES(insn, 0xff000000, 0x54000000) ||
		 MATCHES(insn, 0x7e000000, 0x34000000)) /* b.eq, cbz */
		code_path_branch(path, pc + sign_extend64(insn >> 5, 18) * 4);
	else if (MATCHES(insn, 0x7e000000, 0x36000000)) /* tbz */
		code_path_branch(path, pc + sign_extend64(insn >> 5, 13) * 4);
	else if (MATCHES(insn, 0xfe000000, 0xd6000000) ||
		 MATCHES(insn, 0xffe00000, 0xd4200000)) /* br, brk */
		code_path_turn_back(path);
	return CALLER_UNKNOWN;
}

static enum caller_place find_caller(unsigned long pc, int *budget)
{
	enum caller_place place = CALLER_UNKNOWN;
	struct code_path path = code_path_begin(pc & ~3UL, *budget);
	const __le32 *code;

	while (place == CALLER_UNKNOWN && (code = code_path_next(&path, sizeof(*code)))) {
		u32 insn = le32_to_cpu(*code);

		if (MATCHES(insn, 0x1c000000, 0x14000000))
			place = follow_branch(&path, insn);
		else if (MATCHES(insn, 0xffc003ff, 0x910003fd)) /* add x29, sp, #offset */
			place = CALLER_IN_LINK;
		else if (MATCHES(insn, 0xfe407fff, 0xa8407bfd)) /* ldp x29, x30, [sp] */
			place = CALLER_IN_RECORD;
	}
	*budget -= code_path_cost(&path);
	return place;
}

/* Stores the caller of the code at @pc if that is in no frame record. Returns where to go on. */
static u64 *add_link(u64 *at, unsigned long pc, unsigned long link, int *budget)
{
	enum caller_place place = find_caller(pc, budget);

	if (place == CALLER_UNKNOWN)
		*at++ = FIELDPROF_FRAME_LINK;
	if (place != CALLER_IN_RECORD)
		*at++ = strip_signature(link);
	return at;
}

struct frame_link {
	unsigned long next, pc;
};

/* Where an exception's saved registers would be, if @record were the one among them. */
static __always_inline const struct pt_regs *registers_around(unsigned long record)
{
	return (void *)record - offsetof(struct pt_regs, stackframe);
}

static bool follows_call(unsigned long pc)
{
	__le32 code;

	return copy_from_kernel_nofault(&code, (void *)pc - sizeof(code), sizeof(code)) ||
	       is_call(le32_to_cpu(code));
}

/*
 * Whether @record is an exception's. That repeats two of the saved registers, or in newer kernels is
 * empty; @link then gets those two. A handler may have moved the saved pc on, as to a fault's fixup.
 */
static bool read_exception(unsigned long record, struct frame_link *link, unsigned long *lr)
{
	const struct pt_regs *regs = registers_around(record);
	struct frame_link saved;
	unsigned long sp;

	if (!read_kernel(&sp, (unsigned long)&regs->sp) || sp != (unsigned long)(regs + 1) ||
	    !read_kernel(&saved.pc, (unsigned long)&regs->pc) || saved.pc < TASK_SIZE_64 ||
	    !read_kernel(&saved.next, (unsigned long)&regs->regs[29]))
		return false;
	if (!link->pc)
		*link = saved;
	/* An earlier exception's registers may still lie below a function's record. */
	if (link->next != saved.next ||
	    (link->pc != saved.pc && follows_call(strip_signature(link->pc))))
		return false;
	return read_kernel(lr, (unsigned long)&regs->regs[30]);
}

/*
 * Most records lie in the task's stack, above the last, and are no exception's. Stores those from
 * @record on, and returns the first that is not such a record.
 */
static unsigned long follow_plain(const struct task_struct *task, unsigned long *below,
				  unsigned long record, struct kernel_walk *walk)
{
	unsigned long floor = (unsigned long)task_stack_page(task) +
			      offsetof(struct pt_regs, stackframe) - offsetof(struct pt_regs, sp);
	unsigned long ceiling = (unsigned long)task_pt_regs(task), last = *below;
	u64 *at = walk->at, *end = walk->end - FIELDPROF_KERNEL_STEP_ENTRIES;

	if (last < floor)
		return record;
	while (at < end && record > last && record < ceiling && IS_ALIGNED(record, sizeof(long))) {
		unsigned long pc = READ_ONCE_NOCHECK(((unsigned long *)record)[1]);
		const struct pt_regs *regs = registers_around(record);

		if (!pc || READ_ONCE_NOCHECK(regs->sp) == (unsigned long)(regs + 1))
			break;
		*at++ = strip_signature(pc);
		last = record;
		record = READ_ONCE_NOCHECK(*(unsigned long *)record);
	}
	walk->budget -= (at - walk->at) * COST_KERNEL_FRAME;
	walk->at = at;
	*below = last;
	return record;
}

/* @below is just under the stack pointer. */
static void follow_records(const struct task_struct *task, unsigned long below,
			   unsigned long record, struct kernel_walk *walk)
{
	const unsigned long outermost = (unsigned long)&task_pt_regs(task)->stackframe;
	struct frame_link link;
	unsigned long lr;

	for (; kernel_walk_may_step(walk); below = record, record = link.next) {
		record = follow_plain(task, &below, record, walk);
		walk->is_whole = !record || record == outermost;
		if (walk->is_whole || !kernel_frame_follows(task, below, record) ||
		    !read_kernel(&link.next, record) ||
		    !read_kernel(&link.pc, record + sizeof(long)))
			return;
		walk->budget -= COST_UNUSUAL_KERNEL_FRAME;
		if (unlikely(read_exception(record, &link, &lr))) {
			*walk->at++ = FIELDPROF_FRAME_INTERRUPTED;
			*walk->at++ = link.pc;
			walk->at = add_link(walk->at, link.pc, lr, &walk->budget);
		} else if (link.pc) {
			*walk->at++ = strip_signature(link.pc);
		} else {
			return;
		}
	}
}

void arch_walk_kernel(struct pt_regs *regs, struct kernel_walk *walk)
{
	walk->at = add_link(walk->at, regs->pc, regs->regs[30], &walk->budget);
	follow_records(current, regs->sp - 1, regs->regs[29], walk);
}

/* The frame pointer is __schedule()'s. */
void arch_walk_switch(struct pt_regs *regs, struct kernel_walk *walk)
{
	const unsigned long record = regs->regs[29];

	follow_records(current, record, READ_ONCE_NOCHECK(*(unsigned long *)record), walk);
}

void arch_walk_here(struct kernel_walk *walk)
{
	const unsigned long record = (unsigned long)__builtin_frame_address(0);

	follow_records(current, record - 1, record, walk);
	/* A tail call would give up that record. */
	barrier();
}

unsigned long arch_walk_waiting(struct task_struct *task, struct kernel_walk *walk)
{
	follow_records(task, thread_saved_sp(task) - 1, thread_saved_fp(task), walk);
	return strip_signature(thread_saved_pc(task));
}
