/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf_private.h: every use of a field that belongs to perf's core or to a PMU's driver.
 *
 * A module gets few calls for its kernel counters, and none that an overflow handler may make. So
 * the module reads and writes these fields itself. Each function says why, and what it assumes of
 * kernel/events/core.c. Read them when you move to a new kernel: the compiler notices only a field
 * that is gone. 'fieldprof doctor' tries them on the running one, in
 * agent/doctor/internals_trial.c.
 *
 * The module's own drivers use an event's count and its struct hw_perf_event as any driver does.
 *
 * Context: the event's overflow handler, unless a function says otherwise.
 */
#ifndef FIELDPROF_PERF_PRIVATE_H
#define FIELDPROF_PERF_PRIVATE_H

#include <linux/perf_event.h>

#include "compat.h"

/*
 * The nominal period, without jitter, of the interval that is running, and of the one that a PMU's
 * driver has been given to run next. They have to move between CPUs with a thread's counter, and an
 * event has no room for its user's data.
 *
 * Assumes that these two fields start as 0, and that the core uses them only with attr.freq, which
 * the module never sets.
 */
static __always_inline u32 perf_private_running_period(const struct perf_event *event)
{
	return event->hw.freq_time_stamp;
}

static __always_inline void perf_private_set_running_period(struct perf_event *event, u64 period)
{
	event->hw.freq_time_stamp = period;
}

static __always_inline u64 perf_private_next_period(const struct perf_event *event)
{
	return event->hw.freq_count_stamp;
}

static __always_inline void perf_private_set_next_period(struct perf_event *event, u32 period)
{
	event->hw.freq_count_stamp = period;
}

/*
 * The number of events from one overflow to the next, with jitter. perf_event_period() sleeps, and
 * drops what has been counted towards the next sample.
 *
 * Assumes that the field is read anew for each interval: by a PMU's driver before it calls the
 * handler, and by perf_swevent_hrtimer() after it.
 */
static __always_inline u64 perf_private_interval(const struct perf_event *event)
{
	return event->hw.sample_period;
}

static __always_inline void perf_private_set_interval(struct perf_event *event, u32 interval)
{
	event->hw.sample_period = interval;
}

/*
 * Makes a software event, such as a page fault, overflow after @interval more. The core has begun
 * the next interval already, with the old length.
 *
 * Assumes that perf_swevent_event() counts period_left up, and overflows when it reaches 0.
 */
static __always_inline void perf_private_restart_software(struct perf_event *event, u32 interval)
{
	event->hw.last_period = interval;
	local64_set(&event->hw.period_left, -(s64)interval);
}

/*
 * The count at which a PMU's counter will overflow next. Nothing else tells that its driver has
 * skipped periods while interrupts were off.
 *
 * Assumes that the driver updates both fields, and reloads the counter, before it calls the
 * handler.
 */
static __always_inline u64 perf_private_next_overflow(struct perf_event *event)
{
	return local64_read(&event->count) + local64_read(&event->hw.period_left);
}

/*
 * When the sample of cpu-clock or task-clock was due, which tells the same of a timer.
 *
 * Assumes that the timer runs on CLOCK_MONOTONIC, and is moved on only after the handler.
 */
static __always_inline s64 perf_private_timer_due_ns(const struct perf_event *event)
{
	return ktime_to_ns(hrtimer_get_expires(&event->hw.hrtimer));
}

/*
 * Has cpu-clock take its next sample @interval from now, whenever that was due. Context: interrupts
 * off, outside the handler, on the CPU where the counter is counting.
 *
 * Assumes that the timer is pinned, and is running unless the counter is throttled.
 */
static inline void perf_private_restart_timer(struct perf_event *event, u32 interval)
{
	event->hw.sample_period = interval;
	if (hrtimer_active(&event->hw.hrtimer))
		hrtimer_start(&event->hw.hrtimer, interval, HRTIMER_MODE_REL_PINNED_HARD);
}

/*
 * Whether the core stops the counter after this sample, until the next tick. It announces that only
 * in a ring buffer, which a kernel counter does not have.
 *
 * Assumes that the core stores its MAX_INTERRUPTS, which no header has, before it calls the
 * handler.
 */
static __always_inline bool perf_private_is_throttled(const struct perf_event *event)
{
	return event->hw.interrupts == ~0ULL;
}

/*
 * Gives a counter that is not throttled a new allowance of samples, as a tick does. An idle CPU
 * stops its tick, so the core would throttle it sooner or later at any rate.
 *
 * Assumes that the core throttles by this count of samples alone.
 */
static __always_inline void perf_private_reset_throttle(struct perf_event *event)
{
	event->hw.interrupts = 0;
}

/*
 * Whether the counter moves between CPUs with a thread. Assumes that the core keeps its CPU as -1.
 */
static __always_inline bool perf_private_follows_thread(const struct perf_event *event)
{
	return event->cpu < 0;
}

/*
 * Whether the counter is counting on this CPU. Context: any, with interrupts off.
 *
 * Assumes that the core resets the field when it takes a counter off its CPU, as at hotplug.
 */
static inline bool perf_private_is_local(const struct perf_event *event)
{
	return READ_ONCE(event->oncpu) == smp_processor_id();
}

/*
 * The count of a counter on this CPU. perf_event_read_value() sleeps, and perf_event_read_local()
 * is not exported. Context: any, with interrupts off.
 *
 * Assumes, as that function does, that the driver's read() may be called while the event is active.
 */
static inline u64 perf_private_read_local(struct perf_event *event)
{
	if (perf_private_is_local(event))
		event->pmu->read(event);
	return local64_read(&event->count);
}

/*
 * Whether a pinned counter has found no room on the PMU. perf_event_enable() returns nothing.
 * Context: process.
 *
 * Assumes that the core has tried to schedule the counter by the time that call returns.
 */
static inline bool perf_private_found_no_room(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR;
}

/*
 * Whether the counter's PMU can interrupt. Only the system call checks that. Context: process.
 *
 * Assumes that a driver which has no interrupt says so in its capabilities.
 */
static inline bool perf_private_can_sample(const struct perf_event *event)
{
	return !(event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
}

/* What follows is for the module's own drivers. */

/*
 * The handler that the counter was made with. A driver has to call it itself, since
 * perf_event_overflow() is not exported. Context: any.
 *
 * Assumes that the core stores it before it calls the driver's event_init().
 */
static __always_inline perf_overflow_handler_t perf_private_handler(const struct perf_event *event)
{
	return event->overflow_handler;
}

/*
 * Takes back running time during which the counter was frozen. The core takes an active event to be
 * counting, and a driver cannot tell it otherwise. Context: the event's CPU, with interrupts off.
 *
 * Assumes that the core only adds to the field, and that other CPUs leave an active event's alone.
 */
static inline void perf_private_take_back_time(struct perf_event *event, u64 ns)
{
	event->total_time_running -= ns;
}

#if COMPAT_CONTEXT_KEEPS_PMU
/*
 * For event->destroy. A thread's context points to the PMU of its first event for as long as the
 * thread lives, which may be longer than the module. This points it to the kernel's PMU instead.
 * Context: process.
 *
 * Assumes that all PMUs of a core share their per-CPU contexts, which name the first of them.
 */
static inline void perf_private_disown_context(struct perf_event *event)
{
	struct perf_event_context *ctx = event->ctx;
	unsigned long flags;

	if (!ctx)
		return;
	raw_spin_lock_irqsave(&ctx->lock, flags);
	ctx->pmu = this_cpu_ptr(event->pmu->pmu_cpu_context)->ctx.pmu;
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
}
#else
#define perf_private_disown_context NULL
#endif

#endif
