/* SPDX-License-Identifier: GPL-2.0 */
/* arch/mmu.h: what tells code from data in an address space, and where the vDSO is. */
#ifndef FIELDPROF_ARCH_MMU_H
#define FIELDPROF_ARCH_MMU_H

#include <linux/mm.h>

#include "../compat.h"

/* A page of code is marked so only at its first instruction fault. */
#define ARCH_GRANTS_EXEC_LATE IS_ENABLED(CONFIG_PPC)

#ifdef CONFIG_ARM64
#define arch_pte_is_code(pte) pte_user_exec(pte)
#elif defined(CONFIG_ARM) || defined(CONFIG_PPC) || defined(CONFIG_X86)
#define arch_pte_is_code(pte) pte_exec(pte)
#else
#define arch_pte_is_code(pte) false
#endif

#ifdef CONFIG_ARM
#define ARCH_FIRST_PFN PHYS_PFN_OFFSET
#else
#define ARCH_FIRST_PFN 0
#endif

/* Returns 0 if there is none. */
static inline unsigned long arch_vdso_start(const struct mm_struct *mm)
{
#if defined(CONFIG_PPC)
	return compat_powerpc_vdso(mm);
#elif defined(CONFIG_ARM64) || defined(CONFIG_X86) || (defined(CONFIG_ARM) && defined(CONFIG_VDSO))
	return (__force unsigned long)mm->context.vdso;
#else
	return 0;
#endif
}

/* Without an interrupt of its own, irq_work waits for the next tick. */
static inline bool arch_irq_work_is_prompt(void)
{
	return !IS_ENABLED(CONFIG_ARM) || num_possible_cpus() > 1;
}

#endif
