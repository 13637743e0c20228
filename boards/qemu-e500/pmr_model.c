// SPDX-License-Identifier: GPL-2.0
/*
 * A software model of the e500's performance monitor, built into the emulated board's kernel
 * because QEMU has none. mfpmr and mtpmr trap to it, so a driver runs unchanged.
 *
 * Modelled: each core's 32-bit counters and range of event codes, thresholds, the freeze bits for
 * all, one, user and supervisor, and the freeze and interrupt when bit 31 sets. Not modelled:
 * MSR[PMM]. Each event code advances at a fixed rate of its own, so a wrongly programmed register
 * gives a wrong count, but the counts say nothing about the code being run.
 */
#include <linux/hrtimer.h>
#include <linux/math64.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/sysfs.h>
#include <linux/uaccess.h>
#include <asm/cputime.h>
#include <asm/irq_regs.h>
#include <asm/pmc.h>
#include <asm/reg_fsl_emb.h>
#include <asm/sections.h>

#define OPCODE_MASK 0xfc0007feu
#define MFPMR 0x7c00029cu
#define MTPMR 0x7c00039cu
#define MAX_COUNTERS 6
#define THRESHOLD_COUNTERS 2
#define LONGEST_DURATION 1024
#define RATE_SHIFT 20
#define OVERFLOW_BIT 0x80000000u
#define NEVER U64_MAX

struct pmr_model {
	u64 scaled[MAX_COUNTERS]; /* count << RATE_SHIFT */
	u32 control[MAX_COUNTERS];
	u32 threshold[MAX_COUNTERS];
	u32 speed[MAX_COUNTERS]; /* events << RATE_SHIFT per nanosecond, unless frozen */
	u32 global;
	bool in_user;
	u64 updated_ns;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct pmr_model, models);
static int nr_counters = 4;
static u32 nr_codes = 128;
static bool has_thresholds = true;

/* Makes the kernel's driver as it is on Linux 6.12, where no mtpmr survives the compiler. */
static bool drop_kernel_writes;
module_param(drop_kernel_writes, bool, 0644);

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

/*
 * What a threshold event measures lasts from 1 to 1024 cycles, evenly spread. Returns how many of
 * 1024 occurrences count.
 */
static u32 over_threshold(const struct pmr_model *m, int i, u32 code)
{
	u32 shift = (m->threshold[i] & PMLCB_THRESHMUL_MASK) >> PMLCB_THRESHMUL_SHIFT;
	u32 cycles = (m->threshold[i] & PMLCB_THRESHOLD_MASK) << shift;

	if (!has_thresholds || code < 76 || code > 81)
		return LONGEST_DURATION;
	return i < THRESHOLD_COUNTERS && cycles < LONGEST_DURATION ? LONGEST_DURATION - cycles : 0;
}

static void select_event(struct pmr_model *m, int i)
{
	u32 code = (m->control[i] >> PMLCA_EVENT_SHIFT) & (nr_codes - 1);

	m->speed[i] = code_rate(code) * over_threshold(m, i, code);
}

static u32 rate(const struct pmr_model *m, int i)
{
	u32 frozen = PMLCA_FC | (m->in_user ? PMLCA_FCU : PMLCA_FCS);

	return (m->global & PMGC0_FAC) || (m->control[i] & frozen) ? 0 : m->speed[i];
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

	for (i = 0; i < nr_counters; i++) {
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

	for (i = 0; i < nr_counters; i++)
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

/* Returns the register that holds its value as it was written, or NULL if the core has none. */
static u32 *find_control(struct pmr_model *m, unsigned int reg)
{
	if (reg - PMRN_PMLCA0 < nr_counters)
		return &m->control[reg - PMRN_PMLCA0];
	if (reg - PMRN_PMLCB0 < nr_counters)
		return &m->threshold[reg - PMRN_PMLCB0];
	return reg == PMRN_PMGC0 ? &m->global : NULL;
}

static u32 read_register(struct pmr_model *m, unsigned int reg)
{
	u32 *control = find_control(m, reg);

	return control ? *control : count(m, reg - PMRN_PMC0);
}

static void write_register(struct pmr_model *m, unsigned int reg, u32 value)
{
	u32 *control = find_control(m, reg);
	int i = reg % 16;

	if (control) {
		*control = value;
		select_event(m, i);
	} else {
		m->scaled[i] = (u64)value << RATE_SHIFT;
	}
	arm_timer(m);
}

static bool write_is_dropped(unsigned long address)
{
	return drop_kernel_writes && address >= (unsigned long)_stext &&
	       address < (unsigned long)_etext;
}

/*
 * A register that the core lacks stays an illegal instruction.
 *
 * Context: the program check handler, interrupts off.
 */
bool pmr_model_emulate(struct pt_regs *regs)
{
	unsigned long *gpr;
	unsigned int reg;
	u32 insn;

	if (user_mode(regs) || get_kernel_nofault(insn, (u32 *)regs->nip))
		return false;
	gpr = &regs->gpr[(insn >> 21) & 31];
	reg = ((insn >> 16) & 31) | ((insn >> 6) & 0x3e0);

	if ((insn & OPCODE_MASK) != MTPMR && (insn & OPCODE_MASK) != MFPMR)
		return false;
	if (reg - PMRN_PMC0 >= nr_counters && !find_control(this_cpu_ptr(&models), reg))
		return false;

	if ((insn & OPCODE_MASK) == MFPMR)
		*gpr = read_register(advance(), reg);
	else if (!write_is_dropped(regs->nip))
		write_register(advance(), reg, *gpr);
	regs_add_return_ip(regs, 4);
	return true;
}

/* Context: entry from and return to user mode, interrupts off. */
void pmr_model_set_user(bool in_user)
{
	struct pmr_model *m = this_cpu_ptr(&models);
	u32 controls = 0;
	int i;

	for (i = 0; i < nr_counters; i++)
		controls |= m->control[i];
	if (!(controls & (PMLCA_FCU | PMLCA_FCS))) {
		m->in_user = in_user;
		return;
	}
	advance();
	m->in_user = in_user;
	arm_timer(m);
}

/* Lists, for each CPU, how many counters have an event and whether the PMU is frozen. */
static int get_state(char *buffer, const struct kernel_param *param)
{
	int cpu, i, len = 0;

	for_each_cpu(cpu, cpu_online_mask) {
		const struct pmr_model *m = per_cpu_ptr(&models, cpu);
		int used = 0;

		for (i = 0; i < nr_counters; i++)
			used += !!(READ_ONCE(m->control[i]) & PMLCA_EVENT_MASK);
		len += sysfs_emit_at(buffer, len, "%d %s\n", used,
				     READ_ONCE(m->global) & PMGC0_FAC ? "frozen" : "running");
	}
	return len;
}

module_param_call(state, NULL, get_state, NULL, 0444);

static void __init identify_core(void)
{
	switch (PVR_VER(mfspr(SPRN_PVR))) {
	case PVR_VER_E500MC:
	case PVR_VER_E5500:
		nr_codes = 256;
		break;
	case PVR_VER_E6500:
		nr_counters = 6;
		nr_codes = 512;
		has_thresholds = false;
		break;
	}
}

static int __init pmr_model_init(void)
{
	int cpu;

	identify_core();
	for_each_possible_cpu(cpu) {
		struct pmr_model *m = per_cpu_ptr(&models, cpu);

		hrtimer_init(&m->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
		m->timer.function = interrupt;
	}
	return 0;
}
early_initcall(pmr_model_init);
