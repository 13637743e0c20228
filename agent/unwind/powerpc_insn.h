/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/powerpc_insn.h: what 32-bit PowerPC's instructions do to the general registers. */
#ifndef UNWIND_POWERPC_INSN_H
#define UNWIND_POWERPC_INSN_H

#include "unwind/flow.h"

enum {
	PPC_SP = 1,
	PPC_FP = 31,
	PPC_LR,
	PPC_REGISTERS
};

/* Where there is no code this gives 0, which is no instruction. */
u32 powerpc_fetch(struct code *code, u64 address);
/* A branch that sets lr is a FLOW_CALL only if its function must have saved lr by then. */
void powerpc_decode(struct code *code, u64 address, struct flow_insn *insn);
/* The last operation of @insn that writes @reg, or NULL; it may still be among the clobbers. */
const struct flow_op *powerpc_write(const struct flow_insn *insn, u8 reg);

#endif
