/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/disassembly.h: decodes the instructions of any board. A build may lack this feature. */
#ifndef SYMBOL_DISASSEMBLY_H
#define SYMBOL_DISASSEMBLY_H

#include "symbol/symbolizer.h"

struct instruction {
	char text[208];
	u32 bytes;
	bool branches; /* straight to @target */
	u64 target;
	bool may_end; /* its function: a return, a call, a trap or a sure jump. Known on x86 alone */
	u32 literal_bytes; /* that it loads from the code, at @literal */
	u64 literal;
};

struct disassembler;

struct disassembly_ops {
	/* NULL if it does not know the function's machine. */
	struct disassembler *(*open)(const struct function *function);
	void (*close)(struct disassembler *disassembler);
	/*
	 * Takes instructions in their order, since one may make the next conditional. Fails on what
	 * it cannot decode with certainty.
	 */
	bool (*decode)(struct disassembler *disassembler, bool thumb, const u8 *code, size_t len,
		       u64 address, struct instruction *instruction);
};

/* Its address is NULL in a build without it. */
extern const struct disassembly_ops feature_disassembly __attribute__((weak));

#endif
