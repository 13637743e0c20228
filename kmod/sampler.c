// SPDX-License-Identifier: GPL-2.0
/*
 * All that take_sample() calls may run in an NMI: it takes no lock, allocates nothing and
 * touches only this CPU's data.
 */
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>
#include <linux/u64_stats_sync.h>

#include "arch/irq.h"
#include "fieldprof_record.h"
#include "group.h"
#include "repeats.h"
#include "sampler.h"
#include "walk.h"

/* The rate is judged once in this many samples. */
#define BURST_SAMPLES 32
#define MIN_BURST_NS (BURST_SAMPLES * (NSEC_PER_SEC / FIELDPROF_MAX_RATE))
/* What perf's core leaves in hw.interrupts when it stops a counter until the next tick. */
#define THROTTLED_BY_CORE (~0ULL)

struct sampler_cpu {
	struct ring *ring;
	struct repeats *repeats;
	u32 random;
	u32 burst_left;
	u32 min_period; /* above the sampler's period while this CPU is throttled */
	u64 burst_start_ns;
	u64 idle_tick_ns;

	/* Keeps 32-bit readers from tearing these. An event's handler never interrupts itself. */
	struct u64_stats_sync sync;
	u64 lost;
	u64 throttled;
};

static noinline void count_one(struct sampler_cpu *cpu, u64 *counter)
{
	u64_stats_update_begin(&cpu->sync);
	(*counter)++;
	u64_stats_update_end(&cpu->sync);
}

/*
 * Throttles by doubling the period rather than by stopping the counter. Samples carry their
 * period, so the profile stays unbiased and its counts stay right.
 */
static noinline void judge_burst(const struct sampler *sampler, struct sampler_cpu *cpu, u32 period)
{
	u64 now = ktime_get_mono_fast_ns(), elapsed = now - cpu->burst_start_ns;

	cpu->burst_start_ns = now;
	cpu->burst_left = BURST_SAMPLES;

	/* Such an event cannot outrun the code that causes it. */
	if (sampler->trigger == FIELDPROF_TRIGGER_CALL)
		return;

	if (elapsed < MIN_BURST_NS) {
		cpu->min_period = min(period, FIELDPROF_MAX_PERIOD / 2) * 2;
		count_one(cpu, &cpu->throttled);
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
 *
 * The periods in flight belong to the counter, and an inherited counter comes with no room of
 * ours. So they live in the two fields that perf's core uses only in its own frequency mode.
 */
static __always_inline u32 advance_period(const struct sampler *sampler, struct sampler_cpu *cpu,
					  struct hw_perf_event *hw, u32 period,
					  enum fieldprof_trigger trigger)
{
	u32 interval = sampler->jitter ? add_jitter(cpu, period) : period;
	u32 ended = hw->freq_time_stamp;

	if (unlikely(!ended)) {
		ended = hw->sample_period;
		hw->freq_count_stamp = ended;
	}
	hw->sample_period = interval;

	if (trigger == FIELDPROF_TRIGGER_PMU) {
		/* The driver has reloaded the counter already. */
		hw->freq_time_stamp = hw->freq_count_stamp;
		hw->freq_count_stamp = period;
		return ended;
	}

	hw->freq_time_stamp = period;
	if (trigger == FIELDPROF_TRIGGER_CALL) {
		hw->last_period = interval;
		local64_set(&hw->period_left, -(s64)interval);
	}
	return ended;
}

/*
 * perf's core allows so many samples from one tick to the next, and an idle CPU stops its tick.
 * It would throttle at any rate, and miss the start of whatever runs next.
 */
static noinline void stand_in_for_tick(struct sampler_cpu *cpu, struct hw_perf_event *hw)
{
	u64 now = ktime_get_mono_fast_ns();

	if (now - cpu->idle_tick_ns < TICK_NSEC || hw->interrupts == THROTTLED_BY_CORE)
		return;
	cpu->idle_tick_ns = now;
	hw->interrupts = 0;
}

static __always_inline enum fieldprof_context sample_context(enum fieldprof_trigger trigger,
							     struct pt_regs *regs)
{
	if (user_mode(regs))
		return FIELDPROF_CONTEXT_USER;
	if (trigger == FIELDPROF_TRIGGER_CALL ? hardirq_count() : arch_interrupted_hardirq(regs))
		return FIELDPROF_CONTEXT_HARDIRQ;
	if (in_serving_softirq())
		return FIELDPROF_CONTEXT_SOFTIRQ;
	return is_idle_task(current) ? FIELDPROF_CONTEXT_IDLE : FIELDPROF_CONTEXT_KERNEL;
}

static noinline void fill_task_in(struct pid_namespace *pid_ns, struct fieldprof_sample *sample)
{
	sample->pid = task_tgid_nr_ns(current, pid_ns);
	sample->tid = task_pid_nr_ns(current, pid_ns);
}

/* What a handler knows of its samples. Those for the usual cases give constants, and lose the tests. */
struct recipe {
	enum fieldprof_trigger trigger;
	bool stacks;
	bool may_repeat;
	bool spoilt; /* it counts as lost */
	const void *section;
	u32 section_bytes;
};

/* Context: the ring is claimed. */
static __always_inline bool count_repeat(const struct sampler *sampler, struct repeats *repeats,
					 struct pt_regs *regs, bool stacks)
{
	struct fieldprof_sample *first = stacks ? walk_find_first(sampler->rules, regs, repeats) :
						  repeats_find(repeats, instruction_pointer(regs));

	if (first)
		first->repeats++;
	return first;
}

/* Context: the ring is claimed. */
static __always_inline bool write_record(const struct sampler *sampler, struct ring *ring,
					 struct pt_regs *regs, u32 period, struct repeats *repeats,
					 const struct recipe recipe)
{
	u32 size = sizeof(struct fieldprof_sample) + recipe.section_bytes;
	struct fieldprof_sample *sample;

	if (recipe.spoilt || !ring_reserve(ring, size + (recipe.stacks ? WALK_BYTES : 0)))
		return false;
	sample = ring_record(ring);
	*sample = (struct fieldprof_sample){
		.event = sampler->event_index,
		.context = sample_context(recipe.trigger, regs),
		.period = period,
		.pid = task_tgid_nr(current),
		.tid = task_pid_nr(current),
		.time_ns = ktime_get_mono_fast_ns(),
		.ip = instruction_pointer(regs),
	};
	if (unlikely(sampler->pid_ns))
		fill_task_in(sampler->pid_ns, sample);
	if (recipe.section_bytes)
		memcpy(sample + 1, recipe.section, recipe.section_bytes);
	if (recipe.stacks) {
		size = walk_stacks(sampler->rules, ring, size, regs, repeats);
		sample = ring_record(ring);
	} else if (repeats) {
		repeats_note(repeats, instruction_pointer(regs), sample);
	}
	sample->size = size;
	ring_commit(ring, size);
	return true;
}

/* Records a sample, or counts it as a repeat or as lost. Context: interrupts off. */
static __always_inline void take_sample(struct perf_event *event, struct pt_regs *regs,
					const struct recipe recipe)
{
	const struct sampler *sampler = event->overflow_handler_context;
	struct sampler_cpu *cpu = this_cpu_ptr(sampler->cpus);
	struct repeats *repeats = NULL;
	struct ring *ring = cpu->ring;
	u32 period, ended;

	period = max(READ_ONCE(sampler->period), cpu->min_period);
	ended = advance_period(sampler, cpu, &event->hw, period, recipe.trigger);
	if (unlikely(!--cpu->burst_left))
		judge_burst(sampler, cpu, period);
	if (unlikely(event->hw.interrupts == THROTTLED_BY_CORE))
		count_one(cpu, &cpu->throttled);
	if (!ring_claim(ring)) {
		count_one(cpu, &cpu->lost);
		return;
	}

	if (!user_mode(regs)) {
		if (is_idle_task(current))
			stand_in_for_tick(cpu, &event->hw);
	} else if (recipe.may_repeat && cpu->repeats && repeats_admit(cpu->repeats, ring, ended)) {
		repeats = cpu->repeats;
		if (count_repeat(sampler, repeats, regs, recipe.stacks))
			goto release;
	}
	if (!write_record(sampler, ring, regs, ended, repeats, recipe))
		count_one(cpu, &cpu->lost);
release:
	ring_release(ring);
}

/* A PMU's handler runs with interrupts off. */
static void sampler_flat_overflow(struct perf_event *event, struct perf_sample_data *data,
				  struct pt_regs *regs)
{
	take_sample(event, regs, (struct recipe){ FIELDPROF_TRIGGER_PMU, .may_repeat = true });
}

static void sampler_stack_overflow(struct perf_event *event, struct perf_sample_data *data,
				   struct pt_regs *regs)
{
	take_sample(event, regs,
		    (struct recipe){ FIELDPROF_TRIGGER_PMU, .stacks = true, .may_repeat = true });
}

/* A page fault's handler runs with interrupts on, and another could land in it. */
static void sampler_any_overflow(struct perf_event *event, struct perf_sample_data *data,
				 struct pt_regs *regs)
{
	const struct sampler *sampler = event->overflow_handler_context;
	u64 counts[sizeof(struct fieldprof_counts) / sizeof(u64) + FIELDPROF_MAX_GROUP];
	struct recipe recipe = { sampler->trigger, .stacks = sampler->rules, .section = counts };
	unsigned long flags;

	local_irq_save(flags);
	/* Whether or not the ring has room, so that a lost sample takes its counts with it. */
	if (sampler->group) {
		recipe.section_bytes = group_section_bytes(sampler->group);
		recipe.spoilt = !group_read(sampler->group, (struct fieldprof_counts *)counts,
					    event->hw.interrupts == THROTTLED_BY_CORE);
	}
	take_sample(event, regs, recipe);
	local_irq_restore(flags);
}

static bool is_usual(const struct sampler *sampler)
{
	return !sampler->group && sampler->trigger == FIELDPROF_TRIGGER_PMU;
}

perf_overflow_handler_t sampler_handler(const struct sampler *sampler)
{
	if (!is_usual(sampler))
		return sampler_any_overflow;
	return sampler->rules ? sampler_stack_overflow : sampler_flat_overflow;
}

int sampler_init(struct sampler *sampler, struct ring __percpu *rings, bool counts_repeats)
{
	int i;

	counts_repeats = counts_repeats && sampler->period && is_usual(sampler);
	sampler->cpus = alloc_percpu(struct sampler_cpu);
	if (counts_repeats)
		sampler->repeats = alloc_percpu(struct repeats);
	if (!sampler->cpus || (counts_repeats && !sampler->repeats))
		return -ENOMEM;

	for_each_possible_cpu(i) {
		struct sampler_cpu *cpu = per_cpu_ptr(sampler->cpus, i);

		cpu->ring = per_cpu_ptr(rings, i);
		if (counts_repeats)
			cpu->repeats = per_cpu_ptr(sampler->repeats, i);
		cpu->random = get_random_u32();
		cpu->burst_left = BURST_SAMPLES;
		cpu->burst_start_ns = ktime_get_mono_fast_ns();
		u64_stats_init(&cpu->sync);
	}
	return 0;
}

void sampler_destroy(struct sampler *sampler)
{
	free_percpu(sampler->repeats);
	free_percpu(sampler->cpus);
}

void sampler_read(const struct sampler *sampler, int cpu_id, struct fieldprof_total *total)
{
	const struct sampler_cpu *cpu = per_cpu_ptr(sampler->cpus, cpu_id);
	unsigned int start;

	/* On a uniprocessor the sequence count compiles away, and only this keeps handlers out. */
	local_irq_disable();
	do {
		start = u64_stats_fetch_begin(&cpu->sync);
		total->lost = cpu->lost;
		total->throttled = cpu->throttled;
	} while (u64_stats_fetch_retry(&cpu->sync, start));
	local_irq_enable();
}
