/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/a64_insn.h: what arm64's instructions do to the general registers. */
#ifndef UNWIND_A64_INSN_H
#define UNWIND_A64_INSN_H

#include "unwind/flow.h"

enum {
	A64_FP = 29,
	A64_LR,
	A64_SP
};

/* Its decoder is a struct code. */
extern const struct flow_machine a64_machine;

/* Where there is no code this gives 0, which is no instruction. */
static inline u32 a64_fetch(struct code *code, u64 address)
{
	return code_le32(code, address);
}

void a64_decode(struct code *code, u64 address, struct flow_insn *insn);

#endif
