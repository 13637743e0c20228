// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel stacks on 32-bit ARM. The kernel's unwinder searches and interprets its tables anew for
 * each frame, at about 600 instructions, so a deep stack would take a handler's whole budget. Here
 * it runs once for each return address, on a made-up stack whose words say where they are, and what
 * it did is kept.
 */
#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/hash.h>

#include <asm/opcodes.h>
#include <asm/sections.h>
/* With frame pointers, arm_get_current_stackframe() would need symbols that are not exported. */
#define in_entry_text(pc) false
#include <asm/stacktrace.h>

#include "../compat.h"
#include "../walk_budget.h"
#include "arm_lookahead.h"
#include "kernel_stack.h"
#include "kernel_walk.h"

#define STEP_BITS 11
/* Aligned as a real stack is, with or without CONFIG_VMAP_STACK. */
#define MODEL_ORDER (THREAD_SIZE_ORDER + 1)
#define MODEL_SP 8
#define MODEL_FP (THREAD_SIZE / 2)
/* A word of the model is this plus its offset, which no kernel code or stack can be. */
#define MODEL_MARK 0x10000
#define MAX_FRAME_BYTES (THREAD_SIZE / 4)
/* A system call leaves two words below the registers that it saved. */
#define ENTRY_BYTES (2 * sizeof(long))
#define ENTRY_CODE_BYTES 512
/* The idle task has no saved registers, and its outermost frames may be of code that was freed. */
#define BOOT_FRAMES_BYTES 192
/* A wrong guess at a caller does not lead through this many more entries. */
#define CONFIRMING_ENTRIES 3
#define THUMB_BL_MASK 0xf800d000
#define THUMB_BL 0xf000d000
#define THUMB_BLX_MASK 0xff87
#define THUMB_BLX 0x4780
#define ARM_BL_TOP 0xeb
#define ARM_BLX_TOP 0x12fff3

/* The frame is the registers that an exception has saved. */
#define IN_REGISTERS 1

/* From a return address in the kernel's own text, which never changes, to its caller's. */
union kernel_step {
	s64 whole;
	struct {
		u32 pc;
		u16 frame_bytes; /* 0 if the frame is no plain one */
		u8 pc_below; /* the caller's stack pointer, in bytes; or IN_REGISTERS */
		u8 fp_below; /* 0 if it is not saved */
	};
};

static atomic64_t steps[1 << STEP_BITS];
static u32 *model;

static bool count_call(void *context, unsigned long pc)
{
	return ++*(int *)context < 2;
}
COMPAT_FRAME_CALLBACK(stop_at_caller, count_call)

static bool run_unwinder(struct stackframe *frame, int *budget)
{
	int calls = 0;

	*budget -= IS_ENABLED(CONFIG_ARM_UNWIND) ? COST_KERNEL_UNWINDER : 2 * COST_KERNEL_FRAME;
	walk_stackframe(frame, stop_at_caller, &calls);
	return calls == 2;
}

/* Entry code sets return addresses by hand, and what lies before those may have no table. */
static bool follows_call(unsigned long pc)
{
	union {
		u32 word;
		u16 halves[2];
	} insn;

	if (copy_from_kernel_nofault(&insn, (void *)(pc & ~1UL) - sizeof(insn), sizeof(insn)))
		return false;
	if (IS_ENABLED(CONFIG_THUMB2_KERNEL))
		return (__opcode_thumb32_compose(__mem_to_opcode_thumb16(insn.halves[0]),
						 __mem_to_opcode_thumb16(insn.halves[1])) &
			THUMB_BL_MASK) == THUMB_BL ||
		       (__mem_to_opcode_thumb16(insn.halves[1]) & THUMB_BLX_MASK) == THUMB_BLX;
	return __mem_to_opcode_arm(insn.word) >> 24 == ARM_BL_TOP ||
	       (__mem_to_opcode_arm(insn.word) >> 4 & 0xffffff) == ARM_BLX_TOP;
}

/*
 * A call that never returns may end its function, and the unwinder would take the next one's table.
 */
static bool unwind_from_call(struct stackframe *frame, int *budget)
{
	*budget -= COST_CALL_CHECK;
	if (follows_call(frame->pc))
		frame->pc -= sizeof(u16);
	return run_unwinder(frame, budget);
}

/* @model_fp is where the frame pointer points in the model. */
static union kernel_step learn_step(unsigned long pc, unsigned long model_fp, int *budget)
{
	const unsigned long base = (unsigned long)model;
	struct stackframe frame = { .fp = base + model_fp, .sp = base + MODEL_SP, .pc = pc };
	union kernel_step step = { .pc = pc };
	unsigned long top, pc_below, fp_below;

	if (!unwind_from_call(&frame, budget))
		return step;
	top = frame.sp - base;
	pc_below = top - (frame.pc - MODEL_MARK);
	fp_below = frame.fp == base + model_fp ? 0 : top - (frame.fp - MODEL_MARK);
	if (top > MAX_FRAME_BYTES || !pc_below || frame.lr != frame.pc ||
	    max(pc_below, fp_below) > min_t(unsigned long, U8_MAX, top - MODEL_SP))
		return step;
	step.frame_bytes = top - MODEL_SP;
	step.pc_below = pc_below;
	step.fp_below = fp_below;
	return step;
}

/* An address has two places, or two of one stack could push each other out at every sample. */
static __always_inline union kernel_step recall_step(unsigned long pc)
{
	const u32 place = hash_32(pc, STEP_BITS);
	union kernel_step step = { .whole = atomic64_read(&steps[place]) };

	if (unlikely(step.pc != pc))
		step.whole = atomic64_read(&steps[place ^ 1]);
	return step;
}

static void keep_step(union kernel_step step)
{
	const u32 place = hash_32(step.pc, STEP_BITS);
	union kernel_step old = { .whole = atomic64_xchg(&steps[place], step.whole) };

	if (old.pc && old.pc != step.pc)
		atomic64_set(&steps[place ^ 1], old.whole);
}

static bool is_learnable(unsigned long pc)
{
	return model && pc >= PAGE_OFFSET && pc < (unsigned long)high_memory;
}

static __always_inline union kernel_step find_step(unsigned long pc, int *budget)
{
	union kernel_step step = recall_step(pc);

	if (likely(step.pc == pc))
		return step;
	if (!is_learnable(pc))
		return (union kernel_step){};
	step = learn_step(pc, MODEL_FP, budget);
	keep_step(step);
	return step;
}

/*
 * call_with_stack() has nothing on the interrupt stack, and keeps the task's in the frame pointer.
 * The unwinder allows for that, but not in a Thumb-2 kernel.
 */
static void leave_empty_stack(struct stackframe *frame, const struct task_struct *task)
{
	if (IS_ALIGNED(frame->sp, THREAD_SIZE) &&
	    frame->fp - (unsigned long)task_stack_page(task) < THREAD_SIZE)
		frame->sp = frame->fp;
}

/*
 * Another task may begin to run during the walk, and any word of its stack may then be taken for a
 * stack pointer. Nothing is read through one that fails this.
 */
static bool is_astray(const struct stackframe *frame, const struct task_struct *task)
{
	return task != current && frame->sp - (unsigned long)task_stack_page(task) >= THREAD_SIZE;
}

/* The registers at @sp, if there is room for them on that stack. */
static struct pt_regs *registers_at(unsigned long sp)
{
	return sp % THREAD_SIZE <= THREAD_SIZE - sizeof(struct pt_regs) ? (void *)sp : NULL;
}

/* The model cannot show a step that loads the stack pointer, so that is learnt from a real one. */
static bool step_by_unwinder(struct stackframe *frame, struct kernel_walk *walk)
{
	const union kernel_step step = { .pc = frame->pc, .pc_below = IN_REGISTERS };
	const struct pt_regs *regs = registers_at(frame->sp);

	leave_empty_stack(frame, walk->task);
	if (!unwind_from_call(frame, &walk->budget) || is_astray(frame, walk->task))
		return false;
	if (frame->lr != frame->pc && regs && frame->pc == regs->ARM_pc &&
	    frame->lr == regs->ARM_lr && frame->sp == regs->ARM_sp && is_learnable(step.pc))
		keep_step(step);
	return true;
}

static bool step_from_exception(struct stackframe *frame, struct kernel_walk *walk)
{
	struct pt_regs *regs = registers_at(frame->sp);

	walk->budget -= COST_UNUSUAL_KERNEL_FRAME;
	if (!regs || !kernel_frame_follows(walk->task, frame->sp, regs->ARM_sp))
		return false;
	arm_get_current_stackframe(regs, frame);
	return true;
}

static bool step_from_return(struct stackframe *frame, struct kernel_walk *walk)
{
	union kernel_step step = find_step(frame->pc, &walk->budget);
	unsigned long sp;

	if (unlikely(!step.frame_bytes))
		return step.pc_below == IN_REGISTERS ? step_from_exception(frame, walk) :
						       step_by_unwinder(frame, walk);

	walk->budget -= COST_KERNEL_FRAME;
	sp = frame->sp + step.frame_bytes;
	/* The outermost frame on the interrupt stack reaches to its very end. */
	if (unlikely(((sp - 1) ^ frame->sp) >= THREAD_SIZE))
		return false;
	if (step.fp_below)
		frame->fp = READ_ONCE_NOCHECK(*(unsigned long *)(sp - step.fp_below));
	frame->lr = frame->pc = READ_ONCE_NOCHECK(*(unsigned long *)(sp - step.pc_below));
	frame->sp = sp;
	return true;
}

static bool is_near_entry(const struct stackframe *frame, const struct task_struct *task)
{
	return (unsigned long)task_pt_regs(task) - frame->sp <= ENTRY_BYTES && !is_idle_task(task);
}

/* For a return address. A function with a frame of two words may be as near as a system call is. */
static __always_inline bool is_entry(const struct stackframe *frame, struct kernel_walk *walk)
{
	return is_near_entry(frame, walk->task) &&
	       (frame->sp == (unsigned long)task_pt_regs(walk->task) ||
		find_step(frame->pc, &walk->budget).frame_bytes != ENTRY_BYTES);
}

/* For the frame beyond which no caller was found. A chain of frame pointers ends at a null one. */
static bool is_outermost(const struct stackframe *frame, const struct task_struct *task)
{
	if (is_idle_task(task))
		return (unsigned long)task_stack_page(task) + THREAD_SIZE - frame->sp <=
		       BOOT_FRAMES_BYTES;
	return !IS_ENABLED(CONFIG_ARM_UNWIND) && frame->fp < TASK_SIZE;
}

static bool should_defer(const struct stackframe *frame, int budget)
{
	return budget < BUDGET_LAST_KERNEL_STEP && frame->lr == frame->pc &&
	       recall_step(frame->pc).pc != frame->pc && is_learnable(frame->pc) &&
	       (unsigned long)task_pt_regs(current) - frame->sp <= KERNEL_WALK_MAX_DEFERRED_BYTES;
}

/*
 * That code has the user's address in lr, until it sets its own return path, which lies before it.
 */
static bool enters_system_call(const struct stackframe *frame, const struct task_struct *task)
{
	return is_near_entry(frame, task) &&
	       (frame->lr < MODULES_VADDR ||
		(frame->pc - frame->lr < ENTRY_CODE_BYTES && !follows_call(frame->lr)));
}

/* Interrupted code whose instructions did not tell where its caller is. */
struct guess {
	struct stackframe frame;
	u64 *at; /* where the entries that depend on it begin; NULL if there is none */
};

static bool step_from_interrupted(struct stackframe *frame, struct kernel_walk *walk,
				  struct guess *guess)
{
	const bool was_near_entry = is_near_entry(frame, walk->task);
	enum ahead ahead;

	walk->is_whole = enters_system_call(frame, walk->task);
	if (walk->is_whole)
		return false;
	ahead = arm_lookahead(frame, &walk->budget);
	if (unlikely(is_astray(frame, walk->task)))
		return false;
	if (ahead == AHEAD_IN_CALLER)
		return true;
	if (ahead == AHEAD_AFTER_CALL) {
		walk->is_whole = is_entry(frame, walk);
		return !walk->is_whole && step_from_return(frame, walk);
	}
	/* Near the entry, any guess would seem to lead there. */
	if (ahead == AHEAD_NOT_KNOWN || was_near_entry) {
		walk->is_whole = ahead == AHEAD_AT_DEAD_END;
		return false;
	}
	if (!guess->at)
		*guess = (struct guess){ *frame, walk->at };
	return run_unwinder(frame, &walk->budget) && !is_astray(frame, walk->task);
}

/* Stores @frame and its callers. */
static void follow(struct stackframe *frame, struct kernel_walk *walk, struct guess *guess)
{
	while (frame->pc >= MODULES_VADDR) {
		/*
		 * The two differ where the unwinder has taken them from an exception's registers.
		 */
		bool is_interrupted = IS_ENABLED(CONFIG_ARM_UNWIND) && frame->lr != frame->pc;

		if (!kernel_walk_may_step(walk))
			return;
		if (is_interrupted) {
			*walk->at++ = FIELDPROF_FRAME_INTERRUPTED;
			frame->pc &= ~1UL; /* a fault's fixup may be given as a Thumb function */
		}
		*walk->at++ = frame->pc;
		walk->is_whole = !is_interrupted && is_entry(frame, walk);
		if (walk->is_whole)
			return;
		if (guess->at && walk->at > guess->at + CONFIRMING_ENTRIES)
			guess->at = NULL;
		if (unlikely(should_defer(frame, walk->budget)) && !guess->at) {
			walk->deferred_sp = frame->sp;
			return;
		}
		if (!(is_interrupted ? step_from_interrupted(frame, walk, guess) :
				       step_from_return(frame, walk)))
			break;
	}
	walk->is_whole |= !guess->at && is_outermost(frame, walk->task);
}

/* Assembly that has no table mostly has no frame either. A wrong guess leads to no entry. */
static void follow_link(struct kernel_walk *walk, struct guess *guess)
{
	struct stackframe frame = guess->frame;

	walk->at = guess->at;
	frame.pc = frame.lr;
	follow(&frame, walk, guess);
	if (!walk->is_whole && guess->at)
		walk->at = guess->at;
}

/*
 * A function with variable arguments pushes twice, and from between the two the walk goes astray.
 */
static void drop_stray_word(struct kernel_walk *walk, const u64 *first)
{
	size_t count = walk->at - first;

	if (count < 2 || first[count - 2] == FIELDPROF_FRAME_INTERRUPTED)
		return;
	walk->budget -= min(max(walk->budget, 0), COST_CALL_CHECK);
	if (!follows_call(first[count - 1])) {
		walk->at--;
		walk->deferred_sp = 0;
	}
}

void arch_walk_kernel(struct pt_regs *regs, struct kernel_walk *walk)
{
	const u64 *first = walk->at;
	struct stackframe frame = {};
	struct guess guess;

	walk->task = current;
	guess.at = NULL;
	arm_get_current_stackframe(regs, &frame);
	if (step_from_interrupted(&frame, walk, &guess))
		follow(&frame, walk, &guess);
	if (unlikely(!walk->is_whole && guess.at))
		follow_link(walk, &guess);
	if (unlikely(!walk->is_whole))
		drop_stray_word(walk, first);
}

/*
 * The event pairs __schedule()'s stack and frame pointers with its caller's address. An address in
 * __schedule() itself is the first word that perf's function has pushed.
 */
void arch_walk_switch(struct pt_regs *regs, struct kernel_walk *walk)
{
	const unsigned long pc = READ_ONCE_NOCHECK(((unsigned long *)regs->ARM_sp)[-1]);
	const union kernel_step step = recall_step(pc);
	struct stackframe frame = {};
	struct guess guess;

	arm_get_current_stackframe(regs, &frame);
	frame.lr = frame.pc = pc;
	/* Its table goes by the frame pointer, though its frame has a fixed size. */
	if (unlikely(step.pc != pc || !step.frame_bytes) && is_learnable(pc) &&
	    frame.fp - frame.sp < MAX_FRAME_BYTES)
		keep_step(learn_step(pc, MODEL_SP + frame.fp - frame.sp, &walk->budget));
	walk->task = current;
	guess.at = NULL;
	if (step_from_return(&frame, walk) && frame.pc == regs->ARM_pc &&
	    step_from_return(&frame, walk))
		follow(&frame, walk, &guess);
	if (unlikely(!walk->is_whole && guess.at))
		follow_link(walk, &guess);
}

static noinline void follow_caller(struct stackframe *frame, struct kernel_walk *walk)
{
	struct guess guess = {};

	frame->lr = frame->pc = _RET_IP_;
	if (step_from_return(frame, walk))
		follow(frame, walk, &guess);
	if (!walk->is_whole && guess.at)
		follow_link(walk, &guess);
}

void arch_walk_here(struct kernel_walk *walk)
{
	struct stackframe frame = { .fp = (unsigned long)__builtin_frame_address(0),
				    .sp = current_stack_pointer };

	walk->task = current;
	follow_caller(&frame, walk);
}

unsigned long arch_walk_waiting(struct task_struct *task, struct kernel_walk *walk)
{
	const unsigned long pc = thread_saved_pc(task);
	struct pt_regs regs = { .ARM_sp = thread_saved_sp(task), .ARM_lr = pc, .ARM_pc = pc };
	struct stackframe frame = {};
	struct guess guess = {};

	arm_get_current_stackframe(&regs, &frame);
	frame.fp = thread_saved_fp(task);
	walk->task = task;
	/* A task that has yet to run has no caller. */
	walk->is_whole = is_entry(&frame, walk);
	if (!walk->is_whole && step_from_return(&frame, walk))
		follow(&frame, walk, &guess);
	if (!walk->is_whole && guess.at)
		walk->at = guess.at;
	return pc & ~1UL;
}

unsigned int arch_walk_kernel_copy(unsigned long pc, const u32 *words, u32 bytes, u32 *callers,
				   unsigned int room)
{
	unsigned int count;
	int budget = 0;

	for (count = 0; bytes; count++) {
		union kernel_step step = find_step(pc, &budget);

		if (bytes == ENTRY_BYTES && step.frame_bytes != ENTRY_BYTES)
			break;
		if (count == room || !step.frame_bytes || step.frame_bytes > bytes)
			return 0;
		words += step.frame_bytes / sizeof(*words);
		bytes -= step.frame_bytes;
		pc = callers[count] = *(words - step.pc_below / sizeof(*words));
	}
	return is_learnable(pc) ? count : 0;
}

int __init arch_walk_init(void)
{
	unsigned int i;

	if (!IS_ENABLED(CONFIG_ARM_UNWIND))
		return 0;
	model = (u32 *)__get_free_pages(GFP_KERNEL, MODEL_ORDER);
	if (!model)
		return -ENOMEM;
	for (i = 0; i < THREAD_SIZE / sizeof(*model); i++)
		model[i] = MODEL_MARK + i * sizeof(*model);
	return 0;
}

void arch_walk_exit(void)
{
	free_pages((unsigned long)model, MODEL_ORDER);
}
