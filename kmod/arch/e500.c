// SPDX-License-Identifier: GPL-2.0
/*
 * This is a PMU to perf's core, which decides what is on the counters: it follows threads and
 * their children, and takes turns when there are too many events. Samples go straight to the
 * event's handler, as perf_event_overflow() is not exported. So only the sampler throttles, and
 * only kernel counters can use this PMU.
 *
 * The core calls in with interrupts off. A 64-bit kernel only masks them in software, which does
 * not hold back this PMU's, so each way in begins with hard_irq_disable().
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/timekeeping.h>
#include <linux/timer.h>
#include <asm/pmc.h>

#include "../compat.h"
#include "../perf_private.h"
#include "e500.h"
#include "e500_events.h"
#include "e500_pmr.h"

/* Without PMGC0_FCECE: one counter's overflow must not stop the others while interrupts are off. */
#define PMGC0_RUNNING PMGC0_PMIE
#define PMGC0_FROZEN PMGC0_FAC
#define MAX_PERIODS_OWED 4
/* Marks the events of e500_adopt_event(). No other counter of the module has a sample type. */
#define ADOPTED PERF_SAMPLE_IP

struct slot {
	struct perf_event *event; /* NULL if the counter is free */
	/* What the counter held when it was last known to be running, and when that was. */
	u32 value;
	u64 time_ns;
};

struct monitor {
	struct slot slots[E500_MAX_COUNTERS];
	unsigned long counting; /* a bit for each slot whose event has been started */
	bool in_handler;
	struct timer_list watchdog;
};

static DEFINE_PER_CPU(struct monitor, monitors);
static struct pmu e500_pmu;
static bool registered;

/* Sets the counter to overflow at the end of the period, or as late as it can. */
static void slot_load(struct slot *slot)
{
	struct hw_perf_event *hw = &slot->event->hw;
	s64 left = is_sampling_event(slot->event) ? local64_read(&hw->period_left) : PMC_OVERFLOW;

	slot->value = PMC_OVERFLOW - clamp_t(s64, left, 1, PMC_OVERFLOW);
	pmc_write(hw->idx, slot->value);
}

static void slot_update(struct slot *slot, u64 now)
{
	struct perf_event *event = slot->event;
	u32 growth = pmc_read(event->hw.idx) - slot->value;

	local64_add(growth, &event->count);
	local64_sub(growth, &event->hw.period_left);
	slot->value += growth;
	slot->time_ns = now;
}

/*
 * The kernel's driver freezes this CPU's counters whenever it refuses to open an event, and tells
 * nobody. There is no knowing when it did. So all that came after a counter's last update is
 * dropped, the count along with the running time, and their ratio stays true.
 */
static void thaw_if_frozen(struct monitor *monitor, u64 now)
{
	unsigned int i;

	if (!monitor->counting || monitor->in_handler || pmr_read(PMRN_PMGC0) == PMGC0_RUNNING)
		return;

	for_each_set_bit(i, &monitor->counting, E500_MAX_COUNTERS) {
		struct slot *slot = &monitor->slots[i];

		pmc_write(i, slot->value);
		perf_private_take_back_time(slot->event, now - slot->time_ns);
		slot->time_ns = now;
	}
	pmr_write(PMRN_PMGC0, PMGC0_RUNNING);
}

/* Returns this CPU's monitor, safe from its interrupt and not frozen, and the time. */
static struct monitor *monitor_enter(u64 *now)
{
	struct monitor *monitor = this_cpu_ptr(&monitors);

	hard_irq_disable();
	*now = ktime_get_mono_fast_ns();
	thaw_if_frozen(monitor, *now);
	return monitor;
}

/*
 * Looks for a freeze at each tick: a timer that is due now runs at the next. It is deferrable, so
 * an idle CPU sleeps on.
 */
static void watch(struct timer_list *timer)
{
	struct monitor *monitor;
	unsigned long flags;
	unsigned int i;
	u64 now;

	local_irq_save(flags);
	/* Not always the timer's own: a CPU that goes offline hands its timers to another. */
	monitor = monitor_enter(&now);
	for_each_set_bit(i, &monitor->counting, E500_MAX_COUNTERS)
		slot_update(&monitor->slots[i], now);
	if (monitor->counting)
		mod_timer(&monitor->watchdog, jiffies);
	local_irq_restore(flags);
}

/*
 * If the period is over, begins the next with what was counted past its end. Where interrupts were
 * off for longer than that one too, the sampler makes up for it. It cannot for a thread's counter,
 * whose sample follows at once.
 */
static bool end_period(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	s64 left = local64_read(&hw->period_left);

	if (!is_sampling_event(event) || left > 0)
		return false;
	left += (s64)hw->sample_period;
	if (left <= 0 && event->cpu >= 0)
		left = hw->sample_period;
	local64_set(&hw->period_left, max(left, -MAX_PERIODS_OWED * (s64)hw->sample_period));
	return true;
}

static void handle_overflow(struct slot *slot, struct pt_regs *regs)
{
	struct perf_event *event = slot->event;
	bool sample_is_due = end_period(event);
	struct perf_sample_data data;

	slot_load(slot);
	if (!sample_is_due)
		return;
	perf_sample_data_init(&data, 0, event->hw.last_period);
	event->hw.last_period = event->hw.sample_period;
	perf_private_handler(event)(event, &data, regs);
}

/* The counters stand still meanwhile, so a reload loses nothing and a group is read at one time. */
static void e500_interrupt(struct pt_regs *regs)
{
	struct monitor *monitor = this_cpu_ptr(&monitors);
	unsigned int i;
	u64 now;

	pmr_write(PMRN_PMGC0, PMGC0_FROZEN);
	now = ktime_get_mono_fast_ns();
	monitor->in_handler = true;
	for_each_set_bit(i, &monitor->counting, E500_MAX_COUNTERS) {
		struct slot *slot = &monitor->slots[i];

		slot_update(slot, now);
		if (slot->value & PMC_OVERFLOW)
			handle_overflow(slot, regs);
	}
	monitor->in_handler = false;
	if (monitor->counting)
		pmr_write(PMRN_PMGC0, PMGC0_RUNNING);
}

static void e500_read(struct perf_event *event)
{
	u64 now;
	struct monitor *monitor = monitor_enter(&now);

	if (!(event->hw.state & PERF_HES_STOPPED))
		slot_update(&monitor->slots[event->hw.idx], now);
}

static void e500_start(struct perf_event *event, int flags)
{
	struct hw_perf_event *hw = &event->hw;
	u64 now;
	struct monitor *monitor = monitor_enter(&now);
	struct slot *slot = &monitor->slots[hw->idx];

	if (!(hw->state & PERF_HES_STOPPED))
		return;
	hw->state = 0;
	slot->time_ns = now;
	slot_load(slot);
	pmlcb_write(hw->idx, hw->event_base);
	pmlca_write(hw->idx, hw->config_base);

	if (!monitor->counting) {
		mod_timer(&monitor->watchdog, jiffies);
		pmr_write(PMRN_PMGC0, PMGC0_RUNNING);
	}
	__set_bit(hw->idx, &monitor->counting);
}

static void e500_stop(struct perf_event *event, int flags)
{
	struct hw_perf_event *hw = &event->hw;
	u64 now;
	struct monitor *monitor = monitor_enter(&now);

	if (hw->state & PERF_HES_STOPPED)
		return;
	hw->state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	pmlca_write(hw->idx, 0);
	slot_update(&monitor->slots[hw->idx], now);

	__clear_bit(hw->idx, &monitor->counting);
	if (!monitor->counting)
		pmr_write(PMRN_PMGC0, PMGC0_FROZEN);
}

/* Takes the highest free counter, because threshold events fit only the lowest. */
static int e500_add(struct perf_event *event, int flags)
{
	struct slot *slots = this_cpu_ptr(&monitors)->slots;
	struct hw_perf_event *hw = &event->hw;
	int index = (int)hw->config - 1;

	while (index >= 0 && slots[index].event)
		index--;
	if (index < 0)
		return -EAGAIN;

	slots[index].event = event;
	hw->idx = index;
	hw->state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		e500_start(event, PERF_EF_RELOAD);
	return 0;
}

static void e500_del(struct perf_event *event, int flags)
{
	e500_stop(event, PERF_EF_UPDATE);
	this_cpu_ptr(&monitors)->slots[event->hw.idx].event = NULL;
}

static int e500_event_init(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	struct e500_event encoded;

	if (event->attr.type != e500_pmu.type)
		return -ENOENT;
	/* Anybody may name this PMU's type. Only the system call leaves the context out. */
	if (!event->overflow_handler_context || event->attr.sample_type != ADOPTED)
		return -EOPNOTSUPP;

	encoded = e500_encode(&event->attr);
	hw->config_base = encoded.pmlca;
	hw->event_base = encoded.pmlcb;
	hw->config = encoded.nr_counters;
	event->destroy = perf_private_disown_context;
	return 0;
}

static struct pmu e500_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
	.capabilities = COMPAT_PMU_CAP_SECOND_CORE_PMU,
	.event_init = e500_event_init,
	.add = e500_add,
	.del = e500_del,
	.start = e500_start,
	.stop = e500_stop,
	.read = e500_read,
};

bool e500_is_present(void)
{
	return e500_nr_counters();
}

int e500_check_event(u32 type, u64 config)
{
	u64 raw;

	return e500_raw_config(type, config, &raw);
}

void e500_adopt_event(struct perf_event_attr *attr)
{
	e500_raw_config(attr->type, attr->config, &attr->config);
	attr->type = e500_pmu.type;
	attr->sample_type = ADOPTED;
}

static void clear_counters(void *unused)
{
	unsigned int i;

	pmr_write(PMRN_PMGC0, PMGC0_FROZEN);
	for (i = 0; i < e500_nr_counters(); i++) {
		pmlca_write(i, 0);
		pmlcb_write(i, 0);
		pmc_write(i, 0);
	}
}

int e500_reserve(void)
{
	int cpu, err;

	if (!registered) {
		err = perf_pmu_register(&e500_pmu, "fieldprof_e500", -1);
		if (err)
			return err;
		registered = true;
	}
	err = reserve_pmc_hardware(e500_interrupt);
	if (err)
		return err;

	for_each_possible_cpu(cpu)
		timer_setup(&per_cpu(monitors, cpu).watchdog, watch,
			    TIMER_PINNED | TIMER_DEFERRABLE);
	on_each_cpu(clear_counters, NULL, true);
	return 0;
}

void e500_release(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		timer_delete_sync(&per_cpu(monitors, cpu).watchdog);
	on_each_cpu(clear_counters, NULL, true);
	release_pmc_hardware();
}

void e500_exit(void)
{
	if (!registered)
		return;
	/* The core frees the timer that rotates events without cancelling it. Let it run out. */
	msleep(2 * e500_pmu.hrtimer_interval_ms);
	perf_pmu_unregister(&e500_pmu);
}
