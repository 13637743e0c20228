/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/x86_decode.h: an x86-64 instruction's length, where it leads, and what it does to rsp and rbp. */
#ifndef UNWIND_X86_DECODE_H
#define UNWIND_X86_DECODE_H

#include "unwind/code_window.h"

#define X86_NOWHERE U32_MAX

enum x86_action {
	X86_PLAIN,
	X86_PADDING,
	X86_SYSTEM_CALL,
	X86_MOVE_SP, /* up by @number */
	X86_PUSH_FP,
	X86_POP_FP,
	X86_FP_FROM_SP,
	X86_SP_FROM_FP, /* plus @number */
	X86_LEAVE,
	X86_CALL, /* to @target, if it has one */
	X86_BRANCH, /* to @target, or on */
	/* These never go on. */
	X86_JUMP, /* to @target */
	X86_JUMP_REGISTER, /* or through a table: a switch or a tail call */
	X86_JUMP_GLOBAL, /* through one pointer, as a PLT stub does */
	X86_RETURN,
	X86_TRAP,
	X86_INVALID,
};

struct x86_insn {
	enum x86_action action;
	u32 bytes;
	u32 target; /* a position, also that of an address which it takes; or X86_NOWHERE */
	int number;
	bool clobbers_sp; /* in a way that @action does not tell */
	bool clobbers_fp;
};

struct x86_insn x86_decode(const struct code_window *window, u32 at);

#endif
