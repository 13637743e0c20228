/* SPDX-License-Identifier: GPL-2.0 */
/*
 * walk_budget.h: the instructions that a handler may spend on one sample's stacks, and the most
 * that each piece of the work takes. With the rest of the handler it stays under 10,000 on ARM.
 */
#ifndef FIELDPROF_WALK_BUDGET_H
#define FIELDPROF_WALK_BUDGET_H

#define BUDGET_STACKS (IS_ENABLED(CONFIG_ARM) ? 7150 : 7400)
/* An e500 takes three times as many to copy a stack, which would leave none to find its code. */
#define BUDGET_COPY_EXTRA (IS_ENABLED(CONFIG_PPC) ? 6000 : 0)
/*
 * The wait that matters is often a rare one, whose kernel frames 32-bit ARM has yet to learn. This
 * pays for twenty, each once while the module is loaded.
 */
#define BUDGET_SWITCH_EXTRA (IS_ENABLED(CONFIG_ARM) ? 16000 : 0)
/* A copy gets this much even if the kernel's stack has used up the budget. */
#define BUDGET_LEAST_COPY 800
/* With less left, uncached kernel frames are deferred, so that the user's stack gets enough. */
#define BUDGET_LAST_KERNEL_STEP 2800
#define BUDGET_LAST_COPY 3000 /* enough for 4 KiB of stack */
#define BUDGET_LATER_SCAN 2500 /* of a copied stack, once the usual code has been found */

#define COST_KERNEL_FRAME 40
#define COST_UNUSUAL_KERNEL_FRAME 200 /* as an exception's, or on arm64's interrupt stack */
#define COST_KERNEL_UNWINDER 650 /* one step of 32-bit ARM's */
#define COST_CALL_CHECK 150
#define COST_CODE_PATH 300
#define COST_CODE_STEP (IS_ENABLED(CONFIG_ARM) ? 48 : 24)
#define COST_COPIED_KERNEL_WORD 4

#define COST_FRAME (IS_ENABLED(CONFIG_64BIT) ? 40 : 56) /* a step by a cached rule */
#define COST_SLOW_FRAME (IS_ENABLED(CONFIG_64BIT) ? 80 : 120)
#define COST_TABLE_SEARCH 96
#define COST_PREFIX_FRAME (IS_ENABLED(CONFIG_64BIT) ? 80 : 128)
#define COST_NOTED_FRAME 300 /* by wait_memo.c, with the walk before that */
#define COST_RANGE_SEARCH 50
#define COST_RANGE_CHECK 100
#define COST_PAGE_LOOKUP 260
#define COST_STACK_PAGE 90
#define COST_READ_BY_PAGE (PAGES_STAY_MAPPED ? 90 : 140)
#define COST_MAPPING_SEARCH 500
#define COST_FAULT 600
#define COST_WAKE_UP 1900

#define COST_SCANNED_WORD 8
#define COST_TRIED_WORD 70
#define COST_SCANNED_PAGE 48
#define COST_COPIED_KIB (IS_ENABLED(CONFIG_PPC) ? 720 : 260)
#define COST_COPIED_KIB_BY_PAGE \
	(PAGES_STAY_MAPPED ? 0 : 5 * 1024 / (int)sizeof(long)) /* on top of that */

#endif
