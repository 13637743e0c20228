/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/code_path.h: reads the kernel's instructions along one path from where it was interrupted.
 *
 * Frame pointers, back chains and ARM's tables all describe a function that has made its frame and has
 * not yet undone it. Whether that is so shows in what the code does next: it makes the frame, makes a
 * call, undoes the frame or returns. Every path from one instruction agrees on that, so any will do.
 */
#ifndef FIELDPROF_ARCH_CODE_PATH_H
#define FIELDPROF_ARCH_CODE_PATH_H

#include <linux/uaccess.h>

#include "../walk_budget.h"

/* On 32-bit ARM more of the budget goes to the unwinder, whose result can be checked. */
#define CODE_PATH_MAX_STEPS (IS_ENABLED(CONFIG_ARM) ? 64 : 160)
#define MATCHES(insn, mask, value) (((insn) & (mask)) == (value))

struct code_path {
	unsigned long pc; /* of what is read next */
	unsigned long fork; /* the way not taken at the last conditional branch, or 0 */
	unsigned long page; /* that is known to be there */
	int steps, max_steps;
	unsigned long
		passed; /* a bit for each branch, by its address, that it has fallen through */
};

/* It takes no more than half of @budget, as the rest of the stack has yet to be walked. */
static __always_inline struct code_path code_path_begin(unsigned long pc, int budget)
{
	return (struct code_path){
		.pc = pc, .max_steps = min(budget / 2 / COST_CODE_STEP, CODE_PATH_MAX_STEPS)
	};
}

/* Returns the next @bytes of code, which are aligned to their size; or NULL at the path's end. */
static __always_inline const void *code_path_next(struct code_path *path, unsigned int bytes)
{
	unsigned long pc = path->pc;

	if (unlikely(++path->steps > path->max_steps))
		return NULL;
	if (unlikely((pc | ~PAGE_MASK) != path->page)) {
		u8 byte;

		if (pc < TASK_SIZE || copy_from_kernel_nofault(&byte, (void *)pc, sizeof(byte)))
			return NULL;
		path->page = pc | ~PAGE_MASK;
	}
	path->pc += bytes;
	return (const void *)pc;
}

/* Falling through leaves most loops. The others are left by taking a branch when it comes again. */
static __always_inline void code_path_branch(struct code_path *path, unsigned long target)
{
	unsigned long bit = BIT(path->pc / sizeof(u32) % BITS_PER_LONG);

	path->fork = target;
	if (path->passed & bit)
		swap(path->pc, path->fork);
	path->passed ^= bit;
}

/* For a trap or a jump through a register, which a test usually guards. Without one the path ends. */
static __always_inline void code_path_turn_back(struct code_path *path)
{
	path->pc = path->fork;
	path->fork = 0;
}

static __always_inline int code_path_cost(const struct code_path *path)
{
	return COST_CODE_PATH + path->steps * COST_CODE_STEP;
}

#endif
