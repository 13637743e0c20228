/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/arm_lookahead.h: follows the instructions of interrupted kernel code on 32-bit ARM, up to a
 * place where the kernel's unwind tables are right. code_path.h says why.
 */
#ifndef FIELDPROF_ARCH_ARM_LOOKAHEAD_H
#define FIELDPROF_ARCH_ARM_LOOKAHEAD_H

#include <linux/sched.h>

#include <asm/stacktrace.h>

enum ahead {
	AHEAD_NOT_KNOWN, /* the frame is unchanged */
	AHEAD_IN_BODY, /* it is at a place of the path where the tables are likely to hold */
	AHEAD_AT_DEAD_END, /* the same, at a switch, a trap or an exception's return */
	AHEAD_AFTER_CALL, /* it is at a return address in the same function */
	AHEAD_IN_CALLER,
};

enum ahead arm_lookahead(struct stackframe *frame, int *budget);

#endif
