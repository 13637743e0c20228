// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/architectures.h"
#include "unwind/code_scan.h"
#include "unwind/eh_return.h"
#include "unwind/powerpc_bss_plt.h"

/*
 * A build with FIELD_ONLY=1 has only those whose programs can run beside it. An arm64 kernel runs
 * 32-bit programs, and the agent may be one of them, so the two kinds of ARM go together.
 */
static const struct architecture architectures[] = {
#if !defined(FIELD_ONLY) || defined(__arm__) || defined(__aarch64__)
	{
		.elf_machine = EM_ARM,
		.return_shift = 1,
		.has_go = true,
		.scan = scan_arm_contexts,
		.insn_set = &insn_set_arm,
	},
	{
		.elf_machine = EM_AARCH64,
		.return_shift = 2,
		.has_go = true,
		.columns = &(const struct cfi_columns){ 31, 29, CFI_NO_COLUMN, 30, true },
		.scan = scan_arm64,
		.scan_eh_return = eh_return_scan_arm64,
		.insn_set = &insn_set_arm64,
	},
#endif
#if !defined(FIELD_ONLY) || defined(__powerpc__)
	{
		.elf_machine = EM_PPC,
		.return_shift = 2,
		.scan = scan_powerpc_contexts,
		.scan_eh_return = eh_return_scan_powerpc,
		.insn_set = &insn_set_powerpc,
		.add_bss_plt = bss_plt_add_rules,
		.bss_plt_end = bss_plt_end,
	},
#endif
#if !defined(FIELD_ONLY) || defined(__x86_64__) || defined(__i386__)
	{
		.elf_machine = EM_X86_64,
		.has_go = true,
		.columns = &(const struct cfi_columns){ 7, 6, 3, 16, false },
		.scan = scan_x86_64,
		.scan_eh_return = eh_return_scan_x86_64,
		.x86_rules = &x86_rules_ops,
	},
#endif
};

const struct architecture *architecture_of(const struct elf *elf)
{
	array_for_each(architecture, architectures)
		if (architecture->elf_machine == elf->machine)
			return architecture;
	return NULL;
}
