/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/e500_pmr.h: the performance monitor's registers on this CPU.
 *
 * The kernel's accessors will not do. On Linux 6.12 and 7.3 mtpmr() declares its value as an output
 * and is not volatile, so the compiler drops every write.
 */
#ifndef FIELDPROF_ARCH_E500_PMR_H
#define FIELDPROF_ARCH_E500_PMR_H

#include <linux/types.h>
#include <asm/reg_fsl_emb.h>

#define E500_MAX_COUNTERS 6
/* A counter asks for an interrupt for as long as it has this bit set. */
#define PMC_OVERFLOW 0x80000000U

/* The assembler takes these instructions only for some machines, which need not be the kernel's. */
#define PMR_ASM(text) ".machine push; .machine e300; " text "; .machine pop"

#define pmr_read(number)                                                               \
	({                                                                             \
		u32 pmr_value;                                                         \
		asm volatile(PMR_ASM("mfpmr %0, %1") : "=r"(pmr_value) : "i"(number)); \
		pmr_value;                                                             \
	})

#define pmr_write(number, value) \
	asm volatile(PMR_ASM("mtpmr %0, %1; isync") : : "i"(number), "r"(value) : "memory")

/* A register's number is part of the instruction, so each counter needs one of its own. */
static inline u32 pmc_read(unsigned int index)
{
	switch (index) {
	case 0:
		return pmr_read(PMRN_PMC0);
	case 1:
		return pmr_read(PMRN_PMC0 + 1);
	case 2:
		return pmr_read(PMRN_PMC0 + 2);
	case 3:
		return pmr_read(PMRN_PMC0 + 3);
	case 4:
		return pmr_read(PMRN_PMC0 + 4);
	default:
		return pmr_read(PMRN_PMC0 + 5);
	}
}

#define DEFINE_PMR_WRITER(name, first)                         \
	static inline void name(unsigned int index, u32 value) \
	{                                                      \
		switch (index) {                               \
		case 0:                                        \
			pmr_write(first, value);               \
			break;                                 \
		case 1:                                        \
			pmr_write((first) + 1, value);         \
			break;                                 \
		case 2:                                        \
			pmr_write((first) + 2, value);         \
			break;                                 \
		case 3:                                        \
			pmr_write((first) + 3, value);         \
			break;                                 \
		case 4:                                        \
			pmr_write((first) + 4, value);         \
			break;                                 \
		default:                                       \
			pmr_write((first) + 5, value);         \
		}                                              \
	}

DEFINE_PMR_WRITER(pmc_write, PMRN_PMC0)
DEFINE_PMR_WRITER(pmlca_write, PMRN_PMLCA0)
DEFINE_PMR_WRITER(pmlcb_write, PMRN_PMLCB0)

#endif
