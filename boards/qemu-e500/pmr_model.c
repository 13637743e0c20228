// SPDX-License-Identifier: GPL-2.0
/*
 * A software model of the e500's performance monitor, built into the emulated board's kernel
 * because QEMU has none. mfpmr and mtpmr trap to it, so the kernel's driver runs unchanged.
 *
 * Modelled: four 32-bit counters, the freeze bits for all, one, user and supervisor, and the
 * freeze and interrupt when bit 31 sets. Not modelled: MSR[PMM] and thresholds. Each event
 * code advances at a fixed rate of its own, so a wrongly programmed register gives a wrong
 * count, but the counts say nothing about the code being run.
 */
#include <linux/hrtimer.h>
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/uaccess.h>
#include <asm/cputime.h>
#include <asm/irq_regs.h>
#include <asm/pmc.h>
#include <asm/reg_fsl_emb.h>

#define OPCODE_MASK 0xfc0007feu
#define MFPMR 0x7c00029cu
#define MTPMR 0x7c00039cu
#define COUNTERS 4
#define RATE_SHIFT 10
#define OVERFLOW_BIT 0x80000000u
#define NEVER U64_MAX

struct pmr_model {
	u64 scaled[COUNTERS]; /* count << RATE_SHIFT */
	u32 control[COUNTERS];
	u32 global;
	bool in_user;
	u64 updated_ns;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct pmr_model, models);

/* Events per 1024 ns. No two codes below 512 share a rate. */
static u32 code_rate(u32 code)
{
	switch (code) {
	case 0:
		return 0;
	case 1: /* cycles */
		return 1024;
	case 2: /* instructions completed */
		return 768;
	case 12: /* branches finished */
		return 128;
	case 15: /* branches mispredicted */
		return 8;
	default:
		return 2 * code + 1;
	}
}

static u32 rate(const struct pmr_model *m, int i)
{
	u32 frozen = PMLCA_FC | (m->in_user ? PMLCA_FCU : PMLCA_FCS);

	if ((m->global & PMGC0_FAC) || (m->control[i] & frozen))
		return 0;
	return code_rate((m->control[i] & PMLCA_EVENT_MASK) >> PMLCA_EVENT_SHIFT);
}

static u32 count(const struct pmr_model *m, int i)
{
	return m->scaled[i] >> RATE_SHIFT;
}

/* Nanoseconds until a counter with its condition enabled has bit 31 set. */
static u64 until_overflow(const struct pmr_model *m)
{
	u64 soonest = NEVER;
	int i;

	for (i = 0; i < COUNTERS; i++) {
		u64 left = (u64)(OVERFLOW_BIT - count(m, i)) << RATE_SHIFT;
		u32 speed = rate(m, i);

		if (!(m->control[i] & PMLCA_CE))
			continue;
		if (count(m, i) & OVERFLOW_BIT)
			return 0;
		if (speed)
			soonest = min(soonest, DIV_ROUND_UP_ULL(left, speed));
	}
	return soonest;
}

static struct pmr_model *advance(void)
{
	struct pmr_model *m = this_cpu_ptr(&models);
	u64 limit = m->global & PMGC0_FCECE ? until_overflow(m) : NEVER;
	u64 now = ktime_get_mono_fast_ns();
	u64 elapsed = now - m->updated_ns;
	int i;

	for (i = 0; i < COUNTERS; i++)
		m->scaled[i] += min(elapsed, limit) * rate(m, i);
	if (elapsed >= limit)
		m->global |= PMGC0_FAC;
	m->updated_ns = now;
	return m;
}

/*
 * Only ever brings the timer forward; one that fires early arms itself again. The timer's own
 * interrupt comes through here on its way in from user mode, and would put itself off for good.
 */
static void arm_timer(struct pmr_model *m)
{
	u64 delay = m->global & PMGC0_PMIE ? until_overflow(m) : NEVER;
	ktime_t due = m->updated_ns + delay;

	if (delay == NEVER)
		return;
	if (!hrtimer_is_queued(&m->timer) || due < hrtimer_get_expires(&m->timer))
		hrtimer_start(&m->timer, due, HRTIMER_MODE_ABS_PINNED_HARD);
}

static enum hrtimer_restart interrupt(struct hrtimer *timer)
{
	struct pmr_model *m = advance();

	if ((m->global & PMGC0_PMIE) && !until_overflow(m))
		perf_irq(get_irq_regs());
	else
		arm_timer(m);
	return HRTIMER_NORESTART;
}

static u32 read_register(const struct pmr_model *m, unsigned int reg)
{
	if (reg - PMRN_PMC0 < COUNTERS)
		return count(m, reg - PMRN_PMC0);
	if (reg - PMRN_PMLCA0 < COUNTERS)
		return m->control[reg - PMRN_PMLCA0];
	return reg == PMRN_PMGC0 ? m->global : 0;
}

static void write_register(struct pmr_model *m, unsigned int reg, u32 value)
{
	if (reg - PMRN_PMC0 < COUNTERS)
		m->scaled[reg - PMRN_PMC0] = (u64)value << RATE_SHIFT;
	else if (reg - PMRN_PMLCA0 < COUNTERS)
		m->control[reg - PMRN_PMLCA0] = value;
	else if (reg == PMRN_PMGC0)
		m->global = value;
	arm_timer(m);
}

/* Context: the program check handler, interrupts off. */
bool pmr_model_emulate(struct pt_regs *regs)
{
	unsigned long *gpr;
	unsigned int reg;
	u32 insn;

	if (user_mode(regs) || get_kernel_nofault(insn, (u32 *)regs->nip))
		return false;
	gpr = &regs->gpr[(insn >> 21) & 31];
	reg = ((insn >> 16) & 31) | ((insn >> 6) & 0x3e0);

	if ((insn & OPCODE_MASK) == MTPMR)
		write_register(advance(), reg, *gpr);
	else if ((insn & OPCODE_MASK) == MFPMR)
		*gpr = read_register(advance(), reg);
	else
		return false;
	regs_add_return_ip(regs, 4);
	return true;
}

/* Context: entry from and return to user mode, interrupts off. */
void pmr_model_set_user(bool in_user)
{
	struct pmr_model *m = this_cpu_ptr(&models);
	u32 controls = 0;
	int i;

	for (i = 0; i < COUNTERS; i++)
		controls |= m->control[i];
	if (!(controls & (PMLCA_FCU | PMLCA_FCS))) {
		m->in_user = in_user;
		return;
	}
	advance();
	m->in_user = in_user;
	arm_timer(m);
}

static int __init pmr_model_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct pmr_model *m = per_cpu_ptr(&models, cpu);

		hrtimer_init(&m->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
		m->timer.function = interrupt;
	}
	return 0;
}
early_initcall(pmr_model_init);
