// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fieldprof_record.h"
#include "record/attribute.h"
#include "record/stacks.h"

#define CACHE_BITS 11

_Static_assert((int)CONTEXT_USER == FIELDPROF_CONTEXT_USER &&
		       (int)CONTEXT_KERNEL == FIELDPROF_CONTEXT_KERNEL &&
		       (int)CONTEXT_SOFTIRQ == FIELDPROF_CONTEXT_SOFTIRQ &&
		       (int)CONTEXT_HARDIRQ == FIELDPROF_CONTEXT_HARDIRQ &&
		       (int)CONTEXT_IDLE == FIELDPROF_CONTEXT_IDLE,
	       "a sample's context is stored as it comes");

/* Remembers the row of a sample, for the next one like it. Zeroed, it matches none. */
struct shortcut {
	u64 place;
	struct span span;
	u32 tid;
	u32 period;
	u32 tag; /* CPU, event and context */
	u32 epoch;
	u32 row;
};

struct attributor {
	struct stacker stacker;
	struct window *window;
	struct images images;
	u32 context_tasks[CONTEXT_IDLE + 1]; /* for work that is no task's own */
	struct shortcut shortcuts[1 << CACHE_BITS];
};

static const struct sections no_sections;

struct attributor *attributor_new(struct tracker *tracker, struct kernel *kernel, struct dict *dict,
				  struct window *window)
{
	struct attributor *attributor = mem_new(struct attributor);
	struct images *images = &attributor->images;

	images_init(images);
	attributor->stacker = (struct stacker){ dict, tracker, framer_new(dict, images, kernel),
						walker_new(tracker, images) };
	attributor->window = window;
	attributor->context_tasks[CONTEXT_SOFTIRQ] =
		dict_add_task(dict, "[softirq]", "[softirq]", 0, 0);
	attributor->context_tasks[CONTEXT_HARDIRQ] =
		dict_add_task(dict, "[hardirq]", "[hardirq]", 0, 0);
	attributor->context_tasks[CONTEXT_IDLE] = dict_add_task(dict, "[idle]", "[idle]", 0, 0);
	return attributor;
}

void attributor_free(struct attributor *attributor)
{
	if (!attributor)
		return;
	walker_free(attributor->stacker.walker);
	framer_free(attributor->stacker.framer);
	images_free(&attributor->images);
	free(attributor);
}

struct walker *attributor_walker(const struct attributor *attributor)
{
	return attributor->stacker.walker;
}

void attributor_reset(struct attributor *attributor)
{
	memset(attributor->shortcuts, 0, sizeof(attributor->shortcuts));
}

static u32 find_task(struct attributor *attributor, const struct fieldprof_sample *sample,
		     struct span *span)
{
	struct thread *thread;

	if (attributor->context_tasks[sample->context])
		return attributor->context_tasks[sample->context];

	thread = tracker_thread(attributor->stacker.tracker, sample->pid, sample->tid,
				sample->time_ns, span);
	if (!thread)
		return dict_add_task(attributor->stacker.dict, "", "", sample->pid, sample->tid);
	if (!thread->cookie)
		thread->cookie = dict_add_task(attributor->stacker.dict, thread->comm,
					       thread->process, sample->pid, sample->tid);
	return thread->cookie;
}

/* A sample, as one of the events that it counts for sees it. */
struct hit {
	const struct fieldprof_sample *sample;
	const struct sections *sections;
	u64 place; /* stands for its address and callers */
	int cpu;
	u32 period;
	u8 event;
};

static __attribute__((noinline)) u32 find_row(struct attributor *attributor, struct hit hit,
					      struct span *span)
{
	struct row_key key = {
		.period = hit.period,
		.task = find_task(attributor, hit.sample, span),
		.stack = stack_of_sample(&attributor->stacker, hit.sample, hit.sections, span),
		.cpu = hit.cpu,
		.event = hit.event,
		.context = hit.sample->context,
	};

	if (framer_names_changed(attributor->stacker.framer))
		attributor_reset(attributor);
	/* The words of a stack are no part of its place. */
	if (hit.sections->stack && hit.sections->stack->data_bytes)
		*span = (struct span){};
	return table_add(&attributor->window->rows, &key);
}

/* Returns NULL if the hit makes no sense. */
static inline __attribute__((always_inline)) struct row *row_of(struct attributor *attributor,
								const u32 *epochs, struct hit hit)
{
	const struct fieldprof_sample *sample = hit.sample;
	u32 tag = (u32)hit.cpu << 16 | hit.event << 8 | sample->context;
	u32 hash = ((u32)hit.place + (sample->tid << 12) + tag * 0x1235U) * 0x9e3779b1U;
	struct shortcut *shortcut = &attributor->shortcuts[hash >> (32 - CACHE_BITS)];
	u32 epoch = epochs[sample->pid % TRACKER_EPOCHS];

	if (shortcut->place != hit.place || shortcut->tid != sample->tid || shortcut->tag != tag ||
	    shortcut->period != hit.period || shortcut->epoch != epoch ||
	    sample->time_ns < shortcut->span.from_ns ||
	    sample->time_ns >= shortcut->span.until_ns) {
		struct span span = { 0, U64_MAX };
		u32 row;

		if (hit.event >= attributor->window->events.len || sample->context > CONTEXT_IDLE ||
		    (!hit.period && !hit.sections->counts))
			return NULL;
		row = find_row(attributor, hit, &span);
		*shortcut = (struct shortcut){ hit.place, span,	 sample->tid, hit.period,
					       tag,	  epoch, row };
	}
	return window_row(attributor->window, shortcut->row);
}

static inline __attribute__((always_inline)) bool add_hit(struct attributor *attributor,
							  const u32 *epochs, struct hit hit)
{
	struct row *row = row_of(attributor, epochs, hit);

	if (row)
		row->samples++;
	return row;
}

static __attribute__((noinline)) bool add_counts(struct attributor *attributor, const u32 *epochs,
						 struct hit hit)
{
	const struct fieldprof_counts *counts = hit.sections->counts;
	const __u64 *growth = counts->growth;

	if (counts->section.bytes !=
	    sizeof(*counts) + __builtin_popcount(counts->events) * sizeof(*growth))
		return false;
	hit.period = 0;
	for (u32 events = counts->events; events; events &= events - 1) {
		struct row *row;

		hit.event = __builtin_ctz(events);
		row = row_of(attributor, epochs, hit);
		if (!row)
			return false;
		row->samples++;
		row->own_count += *growth++;
	}
	return true;
}

static bool fits(size_t size, size_t least, size_t room)
{
	return size >= least && size <= room && !(size % sizeof(u64));
}

/* Two of a process's stacks meet in 64 bits too seldom to be worth comparing them. */
static u64 mix(u64 place, u64 word)
{
	return (place << 31 | place >> 33) * 0x9e3779b97f4a7c15ULL + word;
}

static inline __attribute__((always_inline)) bool take_section(
	struct sections *sections, u64 *place, const struct fieldprof_section *section)
{
	const struct fieldprof_frames *frames = (const void *)section;
	const struct fieldprof_stack *stack = (const void *)section;

	if (section->kind == FIELDPROF_SECTION_USER_FRAMES ||
	    section->kind == FIELDPROF_SECTION_KERNEL_FRAMES) {
		const __u64 *end = (const void *)((const u8 *)section + section->bytes);

		*(section->kind == FIELDPROF_SECTION_USER_FRAMES ? &sections->user :
								   &sections->kernel) = frames;
		for (const __u64 *at = frames->at; at < end; at++)
			*place = mix(*place, *at);
	} else if (section->kind == FIELDPROF_SECTION_COUNTS) {
		sections->counts = (const void *)section;
	} else if (section->kind == FIELDPROF_SECTION_STACK) {
		if (section->bytes < sizeof(*stack) ||
		    stack->data_bytes > section->bytes - sizeof(*stack) ||
		    (stack->word_bytes != sizeof(u32) && stack->word_bytes != sizeof(u64)))
			return false;
		sections->stack = stack;
		*place = mix(mix(*place, stack->key), stack->data_bytes);
	}
	return true;
}

static __attribute__((noinline)) bool add_with_sections(struct attributor *attributor,
							const u32 *epochs, int cpu,
							const struct fieldprof_sample *sample,
							size_t room)
{
	const struct fieldprof_section *section;
	struct sections sections = {};
	struct hit hit = { sample, &sections, sample->ip, cpu, sample->period, sample->event };

	if (!fits(sample->size, sizeof(*sample), room))
		return false;
	for (size_t at = sizeof(*sample); at < sample->size; at += section->bytes) {
		section = (const void *)((const u8 *)sample + at);
		if (!fits(section->bytes, sizeof(*section), sample->size - at) ||
		    !take_section(&sections, &hit.place, section))
			return false;
	}
	return sections.counts ? add_counts(attributor, epochs, hit) :
				 add_hit(attributor, epochs, hit);
}

size_t attributor_add(struct attributor *attributor, int cpu, const void *records, size_t len)
{
	const u32 *epochs = tracker_epochs(attributor->stacker.tracker);
	const struct fieldprof_sample *sample = records;
	size_t count = 0;

	framer_begin_batch(attributor->stacker.framer);
	while (len >= sizeof(*sample)) {
		size_t size = sample->size;

		if (size == sizeof(*sample) ?
			    !add_hit(attributor, epochs,
				     (struct hit){ sample, &no_sections, sample->ip, cpu,
						   sample->period, sample->event }) :
			    !add_with_sections(attributor, epochs, cpu, sample, len))
			break;
		count++;
		len -= size;
		sample = (const void *)((const u8 *)sample + size);
	}
	return count;
}
