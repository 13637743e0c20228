/* SPDX-License-Identifier: GPL-2.0 */
/* arch/arm_ahead.h: takes interrupted kernel code to where the unwind tables hold. See code_path.h. */
#ifndef FIELDPROF_ARCH_ARM_AHEAD_H
#define FIELDPROF_ARCH_ARM_AHEAD_H

#include <asm/stacktrace.h>

enum ahead {
	AHEAD_NOT_KNOWN, /* the frame is unchanged */
	AHEAD_AFTER_CALL, /* it is that of the same function, at a return address */
	AHEAD_IN_CALLER,
};

enum ahead arm_run_ahead(struct stackframe *frame, int *budget);

#endif
