// SPDX-License-Identifier: GPL-2.0
/*
 * All that take_sample() calls may run in an NMI: it waits for no lock and allocates nothing.
 */
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>
#include <linux/u64_stats_sync.h>

#include "arch/irq.h"
#include "black_box.h"
#include "fieldprof_record.h"
#include "group.h"
#include "address_lookup.h"
#include "perf_private.h"
#include "rate_hold.h"
#include "ring_pace.h"
#include "sampler.h"
#include "task_filter.h"
#include "stack_walk.h"

/* The rate is checked once in this many samples. */
#define BURST_SAMPLES 32
#define MIN_BURST_NS (BURST_SAMPLES * (NSEC_PER_SEC / FIELDPROF_MAX_RATE))

struct sampler_cpu {
	struct ring *ring;
	u32 random;
	u32 burst_left;
	u32 min_period; /* above the sampler's period while this CPU is throttled or held */
	struct rate_hold hold;
	u32 due; /* the count, modulo 2^32, at the next overflow if no period is skipped */
	u64 burst_start_ns;
	u64 own_tick_ns;

	/* Keeps 32-bit readers from tearing these. An event's handler never interrupts itself. */
	struct u64_stats_sync sync;
	u64 lost;
	u64 throttled;
};

static noinline void add_to(struct sampler_cpu *cpu, u64 *counter, u32 amount)
{
	u64_stats_update_begin(&cpu->sync);
	*counter += amount;
	u64_stats_update_end(&cpu->sync);
}

/*
 * Throttles by doubling the period rather than by stopping the counter. Samples carry their
 * period, so the profile stays unbiased and its counts stay right.
 */
static noinline void limit_rate(const struct sampler *sampler, struct sampler_cpu *cpu, u32 period)
{
	u64 now = ktime_get_mono_fast_ns(), elapsed = now - cpu->burst_start_ns;

	cpu->burst_start_ns = now;
	cpu->burst_left = BURST_SAMPLES;

	/* An event that the kernel's code calls for cannot outrun that code. */
	if (elapsed < MIN_BURST_NS && sampler->trigger != FIELDPROF_TRIGGER_CALL) {
		cpu->min_period = min(period, FIELDPROF_MAX_PERIOD / 2) * 2;
		add_to(cpu, &cpu->throttled, 1);
	} else if (sampler->rate) {
		WRITE_ONCE(cpu->min_period,
			   rate_hold_judge(&cpu->hold, sampler->rate, BURST_SAMPLES, elapsed,
					   period, cpu->min_period));
	} else if (elapsed > 4 * MIN_BURST_NS) {
		cpu->min_period /= 2;
	}
}

/* Uniform within a quarter of @period on either side, so that the mean is @period. */
static __always_inline u32 add_jitter(struct sampler_cpu *cpu, u32 period)
{
	u32 reach = period / 4;

	cpu->random = cpu->random * 1664525 + 1013904223;
	return period - reach + (u32)(mul_u32_u32(cpu->random, 2 * reach + 1) >> 32);
}

/*
 * Sets the next interval that is not yet under way, and returns the nominal period of the one
 * that has just ended. perf_sample_data cannot tell that: it includes the jitter, and on e500 and
 * for timers it describes another interval.
 */
static __always_inline u32 advance_period(const struct sampler *sampler, struct sampler_cpu *cpu,
					  struct perf_event *event, u32 period,
					  enum fieldprof_trigger trigger)
{
	u32 interval = sampler->jitter ? add_jitter(cpu, period) : period;
	u32 ended = perf_private_running_period(event);

	if (unlikely(!ended)) {
		ended = perf_private_interval(event);
		perf_private_set_next_period(event, ended);
		cpu->due = ended;
	}
	if (trigger == FIELDPROF_TRIGGER_PMU)
		cpu->due += perf_private_interval(event);
	perf_private_set_interval(event, interval);

	if (trigger == FIELDPROF_TRIGGER_PMU) {
		/* The driver has reloaded the counter already. */
		perf_private_set_running_period(event, perf_private_next_period(event));
		perf_private_set_next_period(event, period);
		return ended;
	}

	perf_private_set_running_period(event, period);
	if (trigger == FIELDPROF_TRIGGER_CALL)
		perf_private_restart_software(event, interval);
	return ended;
}

static noinline u32 catch_up(const struct perf_event *event, struct sampler_cpu *cpu, s32 behind,
			     u32 period)
{
	u32 skipped = (u32)behind / period;

	/* A thread's counter moves between CPUs, and an NMI may find any half updated. */
	if (perf_private_follows_thread(event) || (behind < 0 && -(u32)behind <= period))
		return 0;
	if (behind < 0 || skipped > FIELDPROF_MAX_REPEATS) {
		cpu->due += behind;
		return 0;
	}
	cpu->due += skipped * period;
	return skipped;
}

/*
 * Where interrupts were off for longer than a period, the driver or the timer has skipped the
 * further ones. Returns how many, so that the code which kept them off gets its full share.
 *
 * Context: after advance_period().
 */
static __always_inline u32 count_skipped(struct perf_event *event, struct sampler_cpu *cpu,
					 u32 period, enum fieldprof_trigger trigger)
{
	s64 late_ns;
	u32 behind;

	if (trigger == FIELDPROF_TRIGGER_PMU) {
		behind = perf_private_next_overflow(event) - cpu->due;
		return unlikely(behind >= period) ? catch_up(event, cpu, behind, period) : 0;
	}
	if (trigger == FIELDPROF_TRIGGER_CALL)
		return 0;
	late_ns = ktime_get_mono_fast_ns() - perf_private_timer_due_ns(event);
	if (likely(late_ns < (s64)perf_private_interval(event)))
		return 0;
	/* The timer skips whole intervals, so those must have no jitter. */
	perf_private_set_interval(event, period);
	return min_t(u64, div_u64(late_ns, period), FIELDPROF_MAX_REPEATS);
}

/*
 * perf's core allows so many samples from one tick to the next. An idle CPU stops its tick, and an NMI
 * may find one that keeps interrupts off for good. The core would throttle either at any rate.
 */
static __always_inline bool may_lack_ticks(void)
{
	return is_idle_task(current) || in_nmi();
}

static noinline void stand_in_for_tick(struct sampler_cpu *cpu, struct perf_event *event)
{
	u64 now = ktime_get_mono_fast_ns();

	if (now - cpu->own_tick_ns < TICK_NSEC || perf_private_is_throttled(event))
		return;
	cpu->own_tick_ns = now;
	perf_private_reset_throttle(event);
}

static __always_inline enum fieldprof_context kernel_context(enum fieldprof_trigger trigger,
							     struct pt_regs *regs)
{
	if (trigger == FIELDPROF_TRIGGER_CALL ? hardirq_count() : arch_interrupted_hardirq(regs))
		return FIELDPROF_CONTEXT_HARDIRQ;
	if (in_serving_softirq())
		return FIELDPROF_CONTEXT_SOFTIRQ;
	return is_idle_task(current) ? FIELDPROF_CONTEXT_IDLE : FIELDPROF_CONTEXT_KERNEL;
}

/* What kind of sample to write. The usual handlers pass constants, so the tests compile away. */
struct sample_form {
	enum fieldprof_trigger trigger;
	bool stacks;
	bool is_lost; /* its group's counts are of no use */
	bool under_lock; /* the kernel's own code called with interrupts off, as the scheduler does */
	const void *section;
	u32 section_bytes;
	bool is_for_box; /* too */
	bool is_paced;
};

static noinline u32 pace(const struct sampler *sampler, struct ring *ring, u32 size)
{
	bool lost_prefix = false;

	size = ring_pace_sample(ring, size, &lost_prefix);
	if (lost_prefix)
		stack_walk_forget_prefix(sampler->walker);
	((struct fieldprof_sample *)ring_record(ring))->size = size;
	return size;
}

/* Context: the ring is claimed. */
static __always_inline bool write_record(const struct sampler *sampler, struct ring *ring,
					 struct pt_regs *regs, bool in_user, u32 period,
					 const struct sample_form form)
{
	u32 size = sizeof(struct fieldprof_sample) + form.section_bytes;
	unsigned long ip = instruction_pointer(regs);
	struct fieldprof_sample *sample;

	if (form.is_lost || !ring_reserve(ring, size + TASK_SECTION_MAX_BYTES +
							(form.stacks ? STACK_WALK_BYTES : 0)))
		return false;
	sample = ring_record(ring);
	sample->event = sampler->event_index;
	sample->context = in_user ? FIELDPROF_CONTEXT_USER : kernel_context(form.trigger, regs);
	sample->period = period;
	/* Which module lay at an address of the kernel depends on the time. */
	sample->time_ns = !in_user || unlikely(sampler->times) ? ktime_get_mono_fast_ns() : 0;
	sample->ip = ip;
	if (form.section_bytes)
		memcpy(sample + 1, form.section, form.section_bytes);
	if (unlikely(!task_is_named(&ring->named)))
		size += task_section_add(&ring->named, sampler->pid_ns, (void *)sample + size);

	if (form.stacks) {
		size = stack_walk_sample(sampler->walker, ring, size, regs,
					 !form.under_lock && !in_nmi());
		sample = ring_record(ring);
	} else if (in_user) {
		sample->ip = address_lookup_fast(sampler->files, ip, NULL) ?:
				     address_lookup_once(sampler->files, ip,
							 !form.under_lock && !in_nmi());
	}
	sample->size = size;
	if (unlikely(form.is_for_box))
		box_feed_add(&sampler->feed, sample, regs);
	if (unlikely(form.is_paced))
		size = pace(sampler, ring, size);
	ring_commit(ring, size);
	return true;
}

static noinline bool write_any_record(struct perf_event *event, struct sampler_cpu *cpu,
				      struct pt_regs *regs, u32 period,
				      const struct sample_form *given, u32 repeats)
{
	const struct sampler *sampler = event->overflow_handler_context;
	struct fieldprof_repeats section = { { FIELDPROF_SECTION_REPEATS, sizeof(section) },
					     repeats };
	struct sample_form form = *given;

	if (repeats) {
		form.section = &section;
		form.section_bytes = sizeof(section);
	}
	if (may_lack_ticks())
		stand_in_for_tick(cpu, event);
	form.is_paced = form.stacks && cpu->ring->lags;
	form.is_for_box = box_feed_is_running(&sampler->feed) &&
			  box_feed_wants(period, 1 + repeats);
	if (likely(write_record(sampler, cpu->ring, regs, user_mode(regs), period, form)))
		return true;
	if (form.is_for_box)
		box_feed_add_unrecorded(&sampler->feed,
					user_mode(regs) ? FIELDPROF_CONTEXT_USER :
							  kernel_context(form.trigger, regs),
					regs, !form.under_lock && !in_nmi());
	return false;
}

static noinline bool is_filtered_out(struct perf_event *event, struct sampler_cpu *cpu)
{
	const struct sampler *sampler = event->overflow_handler_context;

	if (may_lack_ticks())
		stand_in_for_tick(cpu, event);
	return !task_filter_passes(sampler->filter);
}

/* Records a sample, or counts it as lost. Context: interrupts off. */
static __always_inline void take_sample(struct perf_event *event, struct pt_regs *regs,
					const struct sample_form form)
{
	const struct sampler *sampler = event->overflow_handler_context;
	struct sampler_cpu *cpu = this_cpu_ptr(sampler->cpus);
	struct ring *ring = cpu->ring;
	u32 period, ended, repeats;
	bool written;

	period = max(READ_ONCE(sampler->period), cpu->min_period);
	ended = advance_period(sampler, cpu, event, period, form.trigger);
	/* A group's counts have all that was skipped. */
	repeats = form.section_bytes ? 0 : count_skipped(event, cpu, ended, form.trigger);
	if (unlikely(!--cpu->burst_left))
		limit_rate(sampler, cpu, period);
	if (unlikely(perf_private_is_throttled(event)))
		add_to(cpu, &cpu->throttled, 1);
	if (unlikely(sampler->filter) && is_filtered_out(event, cpu))
		return;
	if (!ring_claim(ring)) {
		add_to(cpu, &cpu->lost, 1 + repeats);
		return;
	}

	if (!form.section && likely(user_mode(regs) && !repeats) &&
	    likely(!READ_ONCE(sampler->is_unattended))) {
		written = write_record(sampler, ring, regs, true, ended, form);
	} else {
		/* Field by field, so that the usual case need not keep its form in memory. */
		struct sample_form copy = { form.trigger,    form.stacks,  form.is_lost,
					    form.under_lock, form.section, form.section_bytes };

		written = write_any_record(event, cpu, regs, ended, &copy, repeats);
	}
	if (unlikely(!written))
		add_to(cpu, &cpu->lost, 1 + repeats);
	ring_release(ring);
}

/* A PMU's handler runs with interrupts off. */
static void sampler_flat_overflow(struct perf_event *event, struct perf_sample_data *data,
				  struct pt_regs *regs)
{
	take_sample(event, regs, (struct sample_form){ FIELDPROF_TRIGGER_PMU });
}

static void sampler_stack_overflow(struct perf_event *event, struct perf_sample_data *data,
				   struct pt_regs *regs)
{
	take_sample(event, regs, (struct sample_form){ FIELDPROF_TRIGGER_PMU, .stacks = true });
}

/* A page fault's handler may run with interrupts on, and another could land in it. */
static void sampler_any_overflow(struct perf_event *event, struct perf_sample_data *data,
				 struct pt_regs *regs)
{
	const struct sampler *sampler = event->overflow_handler_context;
	u64 counts[sizeof(struct fieldprof_counts) / sizeof(u64) + FIELDPROF_MAX_GROUP];
	struct sample_form form = { sampler->trigger, .stacks = sampler->walker,
				    .section = counts };
	unsigned long flags;

	/* Some kernels turn interrupts off even for user code's faults, far from the scheduler. */
	form.under_lock = form.trigger == FIELDPROF_TRIGGER_CALL && irqs_disabled() &&
			  !user_mode(regs);
	local_irq_save(flags);
	/* Whether or not the ring has room, so that a lost sample takes its counts with it. */
	if (sampler->group) {
		form.section_bytes = group_section_bytes(sampler->group);
		form.is_lost = !group_read(sampler->group, sampler->filter,
					   (struct fieldprof_counts *)counts,
					   perf_private_is_throttled(event));
	}
	take_sample(event, regs, form);
	local_irq_restore(flags);
}

perf_overflow_handler_t sampler_handler(const struct sampler *sampler)
{
	if (sampler->group || sampler->trigger != FIELDPROF_TRIGGER_PMU)
		return sampler_any_overflow;
	return sampler->walker ? sampler_stack_overflow : sampler_flat_overflow;
}

int sampler_init(struct sampler *sampler, struct ring __percpu *rings)
{
	int i;

	sampler->cpus = alloc_percpu(struct sampler_cpu);
	if (!sampler->cpus)
		return -ENOMEM;

	sampler->feed.rings = rings;
	for_each_possible_cpu(i) {
		struct sampler_cpu *cpu = per_cpu_ptr(sampler->cpus, i);

		cpu->ring = per_cpu_ptr(rings, i);
		cpu->random = get_random_u32();
		cpu->burst_left = BURST_SAMPLES;
		cpu->burst_start_ns = ktime_get_mono_fast_ns();
		u64_stats_init(&cpu->sync);
	}
	return 0;
}

void sampler_destroy(struct sampler *sampler)
{
	free_percpu(sampler->cpus);
}

void sampler_feed_box(struct sampler *sampler, const struct perf_event_attr *attr,
		      bool is_collector)
{
	struct box_feed *feed = &sampler->feed;

	feed->source.event_type = attr->type;
	feed->source.event_config = attr->config;
	feed->source.event_flags = (attr->exclude_user ? FIELDPROF_EVENT_EXCLUDE_USER : 0) |
				   (attr->exclude_kernel ? FIELDPROF_EVENT_EXCLUDE_KERNEL : 0);
	feed->source.files = sampler->files;
	feed->walker = sampler->walker;
	feed->is_collector = is_collector;
	WRITE_ONCE(sampler->is_unattended, true);
	if (black_box_exists())
		box_feed_replace(NULL, feed);
}

void sampler_leave_box(struct sampler *sampler)
{
	box_feed_replace(&sampler->feed, NULL);
}

void sampler_read(const struct sampler *sampler, int cpu_id, struct fieldprof_total *total)
{
	struct sampler_cpu *cpu = per_cpu_ptr(sampler->cpus, cpu_id);
	unsigned int start;

	/* An owner that asks is running, and holds the rate itself. */
	if (sampler->rate) {
		WRITE_ONCE(cpu->hold.ahead_ns, 0);
		WRITE_ONCE(cpu->min_period, 0);
	}
	/* On a uniprocessor the sequence count compiles away, and only this keeps handlers out. */
	local_irq_disable();
	do {
		start = u64_stats_fetch_begin(&cpu->sync);
		total->lost = cpu->lost;
		total->throttled = cpu->throttled;
	} while (u64_stats_fetch_retry(&cpu->sync, start));
	local_irq_enable();
}
