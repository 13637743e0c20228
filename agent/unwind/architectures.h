/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/architectures.h: what the making of tables needs to know of each architecture.
 *
 * The code for PowerPC and for x86-64 is reached only from here, so that a build can leave it out.
 */
#ifndef UNWIND_ARCHITECTURES_H
#define UNWIND_ARCHITECTURES_H

#include "unwind/cfi_rules.h"
#include "unwind/insn.h"
#include "unwind/x86_rules.h"

typedef void code_scanner(struct table_builder *builder, const struct code_window *window, u32 at,
			  u32 end);

struct architecture {
	u16 elf_machine;
	u8 return_shift;
	bool has_go;
	const struct cfi_columns *columns; /* NULL if .eh_frame is not used */
	code_scanner *scan, *scan_eh_return; /* for all the code */
	/* One of these two is for the code without an FDE. */
	const struct insn_set *insn_set;
	const struct x86_rules_ops *x86_rules;
	/* Optional. See unwind/powerpc_bss_plt.h. */
	void (*add_bss_plt)(struct table_builder *builder, struct code *code, u64 bias);
	u64 (*bss_plt_end)(const struct code *code);
};

/* Returns NULL if this build makes no tables for the file's architecture. */
const struct architecture *architecture_of(const struct elf *elf);

#endif
