// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel stacks on 32-bit ARM. The kernel's unwinder searches and interprets its tables anew for each
 * frame, so a deep stack would take a handler's whole budget. Here it runs once for each return
 * address, on a made-up stack whose words say where they are, and what it did is kept.
 */
#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/hash.h>

#include <asm/opcodes.h>
#include <asm/stacktrace.h>

#include "../kernel_rest.h"
#include "stack.h"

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
#define THUMB_BL_MASK 0xf800d000
#define THUMB_BL 0xf000d000
#define ARM_BL_TOP 0xeb

/* From a return address in the kernel's own text, which never changes, to its caller's. */
union kernel_step {
	s64 whole;
	struct {
		u32 pc;
		u16 frame_bytes; /* 0 if only the unwinder can do it */
		u8 pc_below; /* the caller's stack pointer, in bytes */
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
			THUMB_BL_MASK) == THUMB_BL;
	return __mem_to_opcode_arm(insn.word) >> 24 == ARM_BL_TOP;
}

/* A call that never returns may end its function, and the unwinder would take the next one's table. */
static bool unwind_from_call(struct stackframe *frame, int *budget)
{
	*budget -= COST_CALL_CHECK;
	if (follows_call(frame->pc))
		frame->pc -= sizeof(u16);
	return run_unwinder(frame, budget);
}

static union kernel_step learn_step(unsigned long pc, int *budget)
{
	const unsigned long base = (unsigned long)model;
	struct stackframe frame = { .fp = base + MODEL_FP, .sp = base + MODEL_SP, .pc = pc };
	union kernel_step step = { .pc = pc };
	unsigned long top, pc_below, fp_below;

	if (!unwind_from_call(&frame, budget))
		return step;
	top = frame.sp - base;
	pc_below = top - (frame.pc - MODEL_MARK);
	fp_below = frame.fp == base + MODEL_FP ? 0 : top - (frame.fp - MODEL_MARK);
	if (top > MAX_FRAME_BYTES || !pc_below || frame.lr != frame.pc ||
	    max(pc_below, fp_below) > min_t(unsigned long, U8_MAX, top - MODEL_SP))
		return step;
	step.frame_bytes = top - MODEL_SP;
	step.pc_below = pc_below;
	step.fp_below = fp_below;
	return step;
}

static __always_inline union kernel_step recall_step(unsigned long pc)
{
	return (union kernel_step){ .whole = atomic64_read(&steps[hash_32(pc, STEP_BITS)]) };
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
	step = learn_step(pc, budget);
	atomic64_set(&steps[hash_32(pc, STEP_BITS)], step.whole);
	return step;
}

static bool step_from_return(struct stackframe *frame, int *budget)
{
	union kernel_step step = find_step(frame->pc, budget);
	unsigned long sp;

	if (unlikely(!step.frame_bytes))
		return unwind_from_call(frame, budget);

	*budget -= COST_KERNEL_FRAME;
	sp = frame->sp + step.frame_bytes;
	if (unlikely((sp ^ frame->sp) >= THREAD_SIZE))
		return false;
	if (step.fp_below)
		frame->fp = READ_ONCE_NOCHECK(*(unsigned long *)(sp - step.fp_below));
	frame->lr = frame->pc = READ_ONCE_NOCHECK(*(unsigned long *)(sp - step.pc_below));
	frame->sp = sp;
	return true;
}

static bool is_entry(const struct stackframe *frame)
{
	return (unsigned long)task_pt_regs(current) - frame->sp <= ENTRY_BYTES;
}

static bool is_left_to_sender(const struct stackframe *frame, int budget)
{
	return budget < BUDGET_LAST_KERNEL_STEP && frame->lr == frame->pc &&
	       recall_step(frame->pc).pc != frame->pc && is_learnable(frame->pc) &&
	       (unsigned long)task_pt_regs(current) - frame->sp <= KERNEL_REST_MAX_BYTES;
}

/*
 * Stores the callers from @frame's on. Returns their number, and whether they lead to the entry.
 * @rest may be NULL.
 */
static unsigned int follow(struct stackframe *frame, u64 *frames, unsigned int room, int *budget,
			   bool *is_whole, unsigned long *rest)
{
	unsigned int count = 0;

	/* From within a prologue the unwinder may take any word for an address. */
	while (frame->pc >= MODULES_VADDR && count < room) {
		frames[count++] = frame->pc;
		*is_whole = IS_ENABLED(CONFIG_ARM_UNWIND) && is_entry(frame);
		if (*is_whole || *budget < 0)
			break;
		if (rest && unlikely(is_left_to_sender(frame, *budget))) {
			*rest = frame->sp;
			break;
		}
		/* The two differ where an exception interrupted the code. */
		if (!(frame->lr == frame->pc ? step_from_return(frame, budget) :
					       run_unwinder(frame, budget)))
			break;
	}
	return count;
}

unsigned int arch_walk_kernel(struct pt_regs *regs, u64 *frames, unsigned int room, int *budget,
			      unsigned long *rest)
{
	struct stackframe frame = {}, leaf = {};
	unsigned int count = 0, as_leaf;
	bool is_whole = false;
	int spare;

	arm_get_current_stackframe(regs, &frame);
	if (run_unwinder(&frame, budget))
		count = follow(&frame, frames, room, budget, &is_whole, rest);
	if (is_whole || *rest || !IS_ENABLED(CONFIG_ARM_UNWIND) || is_idle_task(current) ||
	    *budget < 0)
		return count;

	/* Assembly with no table, or a function that has no frame yet, has its caller in lr. */
	arm_get_current_stackframe(regs, &leaf);
	leaf.pc = leaf.lr;
	spare = *budget / 2;
	*budget -= spare;
	as_leaf = follow(&leaf, frames + count, room - count, &spare, &is_whole, NULL);
	*budget = max(*budget + spare, 0);
	if (!is_whole)
		return count;
	memmove(frames, frames + count, as_leaf * sizeof(*frames));
	return as_leaf;
}

unsigned int arch_walk_kernel_copy(unsigned long pc, const u32 *words, u32 bytes, u32 *callers,
				   unsigned int room)
{
	unsigned int count;
	int budget = 0;

	for (count = 0; bytes > ENTRY_BYTES; count++) {
		union kernel_step step = find_step(pc, &budget);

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
