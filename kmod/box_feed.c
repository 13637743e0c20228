// SPDX-License-Identifier: GPL-2.0
#include <linux/hardirq.h>

#include "address_lookup.h"
#include "arch/kernel_walk.h"
#include "box_feed.h"
#include "counted_alloc.h"
#include "stack_walk.h"
#include "walk_budget.h"

/*
 * Each CPU writes 100 samples a second at most, so the box reaches as far back at any rate. A burst
 * lets those of a slightly lower rate all pass, jitter and all.
 */
#define INTERVAL_US 10000
#define BURST_US (10 * INTERVAL_US)
/* panic() lies among the innermost entries of its notifier's stack, and is no longer than this. */
#define NOTIFIER_ENTRIES 6
#define PANIC_CODE_BYTES SZ_2K
#define PANIC_BUDGET (FIELDPROF_MAX_KERNEL_FRAMES * BUDGET_STACKS)

struct feed_cpu {
	bool busy; /* an NMI of the next feed may land in the last sample of one */
	u32 samples;
	u64 due_us;
	/* Of the samples that were left out since the last, which the next stands for too. */
	u64 skipped_period;
	u32 skipped_count;
	u64 skipped_us;

	struct box_sample sample;
	struct box_writer writer;
	struct fieldprof_sample record;
	u8 sections[STACK_WALK_BYTES];
};

static DEFINE_PER_CPU(struct feed_cpu *, feed_cpus);
static DEFINE_MUTEX(feed_lock); /* for writers of the next two */
static struct box_feed *running;
static u32 nr_feeds;
static bool saw_nmi, has_panicked;

int __init box_feed_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(feed_cpus, cpu) = counted_alloc(sizeof(struct feed_cpu),
							GFP_KERNEL | __GFP_ZERO, cpu_to_node(cpu));
		if (!per_cpu(feed_cpus, cpu))
			return -ENOMEM;
	}
	return 0;
}

void box_feed_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		counted_free(per_cpu(feed_cpus, cpu), sizeof(struct feed_cpu));
}

void box_feed_replace(const struct box_feed *old, struct box_feed *feed)
{
	mutex_lock(&feed_lock);
	if (!old || old == running) {
		if (running)
			WRITE_ONCE(running->source.feed, 0);
		/* Pairs with the acquire in box_feed_add(). */
		if (feed)
			smp_store_release(&feed->source.feed, ++nr_feeds);
		/* Pairs with the read in box_feed_add_panic(). */
		smp_store_release(&running, feed);
	}
	mutex_unlock(&feed_lock);
}

u32 box_feed_state(u32 *samples)
{
	u32 state = READ_ONCE(saw_nmi) ? FIELDPROF_BOX_SAW_NMI : 0;
	int cpu;

	*samples = 0;
	for_each_possible_cpu(cpu)
		*samples += READ_ONCE(per_cpu(feed_cpus, cpu)->samples);
	mutex_lock(&feed_lock);
	if (running)
		state |= FIELDPROF_BOX_FED |
			 (running->is_collector ? FIELDPROF_BOX_FED_BY_COLLECTOR : 0);
	mutex_unlock(&feed_lock);
	return state;
}

static void release(struct feed_cpu *cpu)
{
	/* Only this CPU looks at busy, so only the compiler needs ordering. */
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

bool box_feed_wants(u32 period, u32 count)
{
	struct feed_cpu *cpu = this_cpu_read(feed_cpus);
	u64 now_us;

	if (READ_ONCE(cpu->busy) || READ_ONCE(has_panicked))
		return false;
	WRITE_ONCE(cpu->busy, true);
	barrier();

	now_us = box_time_us();
	/* A sample cannot stand for those of a load that has ended. */
	if (now_us - cpu->skipped_us > 2 * INTERVAL_US)
		cpu->skipped_period = cpu->skipped_count = 0;
	cpu->skipped_period += mul_u32_u32(period, count);
	cpu->skipped_count += count;
	cpu->skipped_us = now_us;
	if (cpu->due_us > now_us + BURST_US) {
		release(cpu);
		return false;
	}
	cpu->due_us = max(cpu->due_us, now_us) + INTERVAL_US;
	cpu->sample.time_us = now_us;
	cpu->sample.period = cpu->skipped_period;
	cpu->sample.count = cpu->skipped_count;
	cpu->skipped_period = cpu->skipped_count = 0;
	return true;
}

static u32 copy_frames(u64 *to, const struct fieldprof_frames *frames)
{
	const u32 bytes = frames->section.bytes - sizeof(*frames);

	memcpy(to, frames->at, bytes);
	return bytes / sizeof(*to);
}

static void take_user_frames(struct box_sample *sample, const struct fieldprof_frames *frames,
			     const struct walker *walker)
{
	sample->user_end = frames->end;
	sample->nr_user = copy_frames(sample->user, frames);
	stack_walk_shared_frames(walker, sample->user + sample->nr_user, frames->shared);
	sample->nr_user += frames->shared;
}

static void take_record(struct box_sample *sample, const struct fieldprof_sample *record,
			const struct walker *walker)
{
	const void *at = record + 1, *end = (const void *)record + record->size;
	const struct fieldprof_frames *frames;

	sample->context = record->context;
	sample->kernel_end = sample->user_end = FIELDPROF_BOX_NOT_WALKED;
	sample->nr_user = record->context == FIELDPROF_CONTEXT_USER;
	sample->nr_kernel = !sample->nr_user;
	sample->kernel[0] = sample->user[0] = record->ip;
	for (; at < end; at += frames->section.bytes) {
		frames = at;
		switch (frames->section.kind) {
		case FIELDPROF_SECTION_KERNEL_FRAMES:
			sample->kernel_end = frames->end;
			sample->nr_kernel = 1 + copy_frames(sample->kernel + 1, frames);
			break;
		case FIELDPROF_SECTION_USER_FRAMES:
			take_user_frames(sample, frames, walker);
			break;
		case FIELDPROF_SECTION_LINK:
			/* Only the program's own map could confirm the callers. */
			sample->user_end = FIELDPROF_WALK_GENERATED;
			sample->user[1] = sample->user[0];
			sample->nr_user = 2;
			break;
		}
	}
}

/* From here if @regs is NULL. */
static void walk_kernel(struct box_sample *sample, struct pt_regs *regs, int budget)
{
	struct kernel_walk walk = { sample->kernel + 1, sample->kernel + ARRAY_SIZE(sample->kernel),
				    budget };

	if (regs)
		arch_walk_kernel(regs, &walk);
	else
		arch_walk_here(&walk);
	sample->nr_kernel = walk.at - sample->kernel;
	sample->kernel_end = kernel_walk_end(&walk);
}

void box_feed_add(const struct box_feed *feed, const struct fieldprof_sample *record,
		  struct pt_regs *regs)
{
	struct feed_cpu *cpu = this_cpu_read(feed_cpus);
	/* Pairs with the release in box_feed_replace(). */
	const u32 number = smp_load_acquire(&feed->source.feed);
	struct box_source source = feed->source;
	struct box_sample *sample = &cpu->sample;

	source.feed = number;
	take_record(sample, record, feed->walker);
	/* The box cannot wait for deferred_walk.h. What this walk learns, no later one pays for. */
	if (IS_ENABLED(CONFIG_ARM) && sample->kernel_end == FIELDPROF_WALK_TOO_DEEP &&
	    (sample->nr_user || !current->mm))
		walk_kernel(sample, regs, BUDGET_SWITCH_EXTRA);
	if (in_nmi())
		WRITE_ONCE(saw_nmi, true);
	/* It may have been stopped since the handler looked. */
	if (source.feed) {
		box_writer_add(&cpu->writer, &source, sample);
		WRITE_ONCE(cpu->samples, cpu->samples + 1);
	}
	release(cpu);
}

static struct fieldprof_sample *begin_record(struct feed_cpu *cpu, enum fieldprof_context context)
{
	static_assert(offsetof(struct feed_cpu, sections) == offsetofend(struct feed_cpu, record));
	/* Without a period it would pass for a switch. */
	cpu->record =
		(struct fieldprof_sample){ sizeof(cpu->record), .context = context, .period = 1 };
	return &cpu->record;
}

void box_feed_add_unrecorded(const struct box_feed *feed, enum fieldprof_context context,
			     struct pt_regs *regs, bool may_wake)
{
	struct fieldprof_sample *record = begin_record(this_cpu_read(feed_cpus), context);

	record->ip = instruction_pointer(regs);
	if (feed->walker)
		record->size = stack_walk_aside(feed->walker, this_cpu_ptr(feed->rings), record,
						regs, may_wake);
	else if (context == FIELDPROF_CONTEXT_USER)
		record->ip = address_lookup_once(feed->source.files, record->ip, may_wake);
	box_feed_add(feed, record, regs);
}

/* Drops the frames of the notifiers, so that the stack begins in panic(). */
static void begin_at_panic(struct box_sample *sample)
{
	const unsigned long start = (unsigned long)panic;
	u32 first;

	sample->kernel[0] = start & ~(unsigned long)IS_ENABLED(CONFIG_THUMB2_KERNEL);
	for (first = 1; first < min_t(u32, sample->nr_kernel, NOTIFIER_ENTRIES); first++) {
		if (sample->kernel[first] - start >= PANIC_CODE_BYTES)
			continue;
		sample->kernel[0] = (sample->kernel[first] & ~1ULL) - 1;
		sample->nr_kernel -= first;
		memmove(sample->kernel + 1, sample->kernel + 1 + first,
			(sample->nr_kernel - 1) * sizeof(u64));
		return;
	}
	sample->nr_kernel = 1;
	sample->kernel_end = FIELDPROF_WALK_NO_RULE;
}

static enum fieldprof_context context_here(void)
{
	if (hardirq_count() || in_nmi())
		return FIELDPROF_CONTEXT_HARDIRQ;
	return in_serving_softirq() ? FIELDPROF_CONTEXT_SOFTIRQ : FIELDPROF_CONTEXT_KERNEL;
}

void box_feed_add_panic(struct pt_regs *regs)
{
	const struct box_feed *feed = READ_ONCE(running);
	const struct box_source source = feed ? feed->source : (struct box_source){};
	struct feed_cpu *cpu = this_cpu_read(feed_cpus);
	struct fieldprof_sample *record = begin_record(cpu, context_here());
	struct box_sample *sample = &cpu->sample;

	WRITE_ONCE(has_panicked, true);
	if (cpu->busy)
		box_writer_recover(&cpu->writer);
	/* If the ring is claimed, the panic has come in the middle of a walk. */
	if (feed && feed->walker && this_cpu_ptr(feed->rings)->wake &&
	    ring_claim(this_cpu_ptr(feed->rings)))
		record->size = stack_walk_aside(feed->walker, this_cpu_ptr(feed->rings), record,
						NULL, false);
	take_record(sample, record, feed ? feed->walker : NULL);
	walk_kernel(sample, regs, PANIC_BUDGET);
	if (regs)
		sample->kernel[0] = instruction_pointer(regs);
	else
		begin_at_panic(sample);
	sample->context |= FIELDPROF_BOX_PANIC;
	sample->time_us = box_time_us();
	sample->period = 0;
	sample->count = 1;
	box_writer_add(&cpu->writer, &source, sample);
}
