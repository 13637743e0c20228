// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fieldprof_record.h"
#include "base/cpuset.h"
#include "record/attribute.h"
#include "record/stacks.h"

#define CACHE_BITS 11
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

_Static_assert((int)CONTEXT_USER == FIELDPROF_CONTEXT_USER &&
		       (int)CONTEXT_KERNEL == FIELDPROF_CONTEXT_KERNEL &&
		       (int)CONTEXT_SOFTIRQ == FIELDPROF_CONTEXT_SOFTIRQ &&
		       (int)CONTEXT_HARDIRQ == FIELDPROF_CONTEXT_HARDIRQ &&
		       (int)CONTEXT_IDLE == FIELDPROF_CONTEXT_IDLE,
	       "a sample's context is stored as it comes");

/* Remembers the row of a sample, for the next one like it. Zeroed, it matches none. */
struct shortcut {
	u64 place;
	u64 tid_and_period;
	u64 tag_and_epoch; /* the tag is CPU, event and context */
	u64 from_ns;
	u64 lasts_ns;
	u32 row;
};

struct attributor {
	struct stacker stacker;
	struct window *window;
	struct kernel *kernel;
	struct images images;
	u64 slices_start_ns;
	u64 slice_ns;
	VEC(struct trail *) trails; /* by CPU */
	struct trail *trail; /* of this batch */
	u32 context_tasks[CONTEXT_IDLE + 1]; /* for work that is no task's own */
	struct shortcut shortcuts[1 << CACHE_BITS];
};

static const struct sections no_sections;

static void start_naming(struct attributor *attributor)
{
	struct dict *dict = attributor->stacker.dict;

	attributor->stacker.framer = framer_new(dict, &attributor->images, attributor->kernel);
	if (attributor->slice_ns)
		framer_omit_offsets(attributor->stacker.framer);
	attributor->context_tasks[CONTEXT_SOFTIRQ] =
		dict_add_task(dict, "[softirq]", "[softirq]", 0, 0);
	attributor->context_tasks[CONTEXT_HARDIRQ] =
		dict_add_task(dict, "[hardirq]", "[hardirq]", 0, 0);
	attributor->context_tasks[CONTEXT_IDLE] = dict_add_task(dict, "[idle]", "[idle]", 0, 0);
}

struct attributor *attributor_new(struct tracker *tracker, struct kernel *kernel, struct dict *dict,
				  struct window *window)
{
	struct attributor *attributor = mem_new(struct attributor);
	struct images *images = &attributor->images;

	images_init(images);
	attributor->stacker =
		(struct stacker){ dict, tracker, NULL, walker_new(tracker, images), 0 };
	attributor->window = window;
	attributor->kernel = kernel;
	start_naming(attributor);
	return attributor;
}

void attributor_free(struct attributor *attributor)
{
	if (!attributor)
		return;
	walker_free(attributor->stacker.walker);
	framer_free(attributor->stacker.framer);
	vec_for_each(trail, &attributor->trails)
		free(*trail);
	vec_free(&attributor->trails);
	images_free(&attributor->images);
	free(attributor);
}

void attributor_expect_stacks(struct attributor *attributor, u32 own_pid)
{
	attributor->stacker.own_pid = own_pid;
}

void attributor_slice(struct attributor *attributor, u64 start_ns, u64 slice_ns)
{
	attributor->slices_start_ns = start_ns;
	attributor->slice_ns = slice_ns;
	framer_omit_offsets(attributor->stacker.framer);
}

struct walker *attributor_walker(const struct attributor *attributor)
{
	return attributor->stacker.walker;
}

void attributor_reset(struct attributor *attributor)
{
	memset(attributor->shortcuts, 0, sizeof(attributor->shortcuts));
}

void attributor_forget_ids(struct attributor *attributor)
{
	tracker_clear_cookies(attributor->stacker.tracker);
	framer_free(attributor->stacker.framer);
	start_naming(attributor);
	attributor_reset(attributor);
}

void attributor_restart(struct attributor *attributor)
{
	struct stacker *stacker = &attributor->stacker;

	walker_free(stacker->walker);
	stacker->walker = walker_new(stacker->tracker, &attributor->images);
	attributor_reset(attributor);
}

static u32 add_task(struct attributor *attributor, const char *comm, const char *process,
		    const struct fieldprof_sample *sample)
{
	if (attributor->slice_ns)
		return dict_add_task(attributor->stacker.dict, comm, process, 0, 0);
	return dict_add_task(attributor->stacker.dict, comm, process, sample->pid, sample->tid);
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
		return add_task(attributor, "", "", sample);
	if (!thread->cookie)
		thread->cookie = add_task(attributor, thread->comm, thread->process, sample);
	return thread->cookie;
}

static u32 find_slice(const struct attributor *attributor, u64 time_ns, struct span *span)
{
	u64 start_ns = attributor->slices_start_ns, slice_ns = attributor->slice_ns;
	u64 slice = (MAX(time_ns, start_ns) - start_ns) / slice_ns;

	span_passed(span, start_ns + slice * slice_ns, time_ns);
	span_passed(span, start_ns + (slice + 1) * slice_ns, time_ns);
	return slice;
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

static NOINLINE u32 find_row(struct attributor *attributor, struct hit hit, struct span *span)
{
	struct row_key key = {
		.period = hit.period,
		.task = find_task(attributor, hit.sample, span),
		.stack = stack_of_sample(&attributor->stacker, hit.sample, hit.sections, span),
		.cpu = hit.cpu,
		.event = hit.event,
		.context = hit.sample->context,
	};

	if (attributor->slice_ns)
		key.slice = find_slice(attributor, hit.sample->time_ns, span);
	if (framer_names_changed(attributor->stacker.framer))
		attributor_reset(attributor);
	/* The words of a stack are no part of its place. */
	if (hit.sections->stack && hit.sections->stack->data_bytes)
		*span = (struct span){};
	return table_add(&attributor->window->rows, &key);
}

/* Returns NULL if the hit makes no sense. */
static ALWAYS_INLINE struct row *row_of(struct attributor *attributor, const u32 *epochs,
					struct hit hit)
{
	const struct fieldprof_sample *sample = hit.sample;
	u32 tag = (u32)hit.cpu << 16 | hit.event << 8 | sample->context;
	u32 hash = ((u32)hit.place + (sample->tid << 12) + tag * 0x1235U) * 0x9e3779b1U;
	struct shortcut *shortcut = &attributor->shortcuts[hash >> (32 - CACHE_BITS)];
	u64 tid_and_period = (u64)sample->tid << 32 | hit.period;
	u64 tag_and_epoch = (u64)tag << 32 | epochs[sample->pid % TRACKER_EPOCHS];

	if (__builtin_expect(shortcut->place != hit.place ||
				     shortcut->tid_and_period != tid_and_period ||
				     shortcut->tag_and_epoch != tag_and_epoch ||
				     sample->time_ns - shortcut->from_ns >= shortcut->lasts_ns,
			     false)) {
		struct span span = { 0, U64_MAX };
		u32 row;

		if (hit.event >= attributor->window->events.len || sample->context > CONTEXT_IDLE ||
		    (!hit.period && !hit.sections->counts))
			return NULL;
		row = find_row(attributor, hit, &span);
		*shortcut = (struct shortcut){
			.place = hit.place,
			.tid_and_period = tid_and_period,
			.tag_and_epoch = tag_and_epoch,
			.from_ns = span.from_ns,
			.lasts_ns = span.until_ns - MIN(span.from_ns, span.until_ns),
			.row = row,
		};
	}
	return window_row(attributor->window, shortcut->row);
}

static ALWAYS_INLINE bool add_hit(struct attributor *attributor, const u32 *epochs, struct hit hit)
{
	struct row *row = row_of(attributor, epochs, hit);

	if (row)
		row->samples += 1ULL + hit.sample->repeats;
	return row;
}

static NOINLINE bool add_counts(struct attributor *attributor, const u32 *epochs, struct hit hit)
{
	const struct fieldprof_counts *counts = hit.sections->counts;
	const __u64 *growth = counts->growth;

	if (hit.sample->repeats ||
	    counts->section.bytes !=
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

static bool take_user_frames(struct hit *hit, struct trail *trail,
			     const struct fieldprof_frames *frames)
{
	if (!trail_advance(trail, frames))
		return false;
	hit->place = hash_frame(hit->place, trail->hashes[trail->len]);
	return true;
}

static bool take_section(struct attributor *attributor, struct hit *hit, struct sections *sections,
			 const struct fieldprof_section *section)
{
	const struct fieldprof_frames *frames = (const void *)section;
	const struct fieldprof_stack *stack = (const void *)section;

	if (section->kind == FIELDPROF_SECTION_USER_FRAMES) {
		sections->user = attributor->trail;
		return take_user_frames(hit, attributor->trail, frames);
	}
	if (section->kind == FIELDPROF_SECTION_KERNEL_FRAMES) {
		sections->kernel = frames;
		for (size_t i = 0; i < frames_count(frames); i++)
			hit->place = hash_frame(hit->place, frames->at[i]);
	} else if (section->kind == FIELDPROF_SECTION_COUNTS) {
		sections->counts = (const void *)section;
	} else if (section->kind == FIELDPROF_SECTION_STACK) {
		if (section->bytes < sizeof(*stack) ||
		    stack->data_bytes > section->bytes - sizeof(*stack) ||
		    (stack->word_bytes != sizeof(u32) && stack->word_bytes != sizeof(u64)))
			return false;
		sections->stack = stack;
		hit->place = hash_frame(hash_frame(hit->place, stack->key), stack->data_bytes);
	}
	return true;
}

static NOINLINE bool add_with_sections(struct attributor *attributor, const u32 *epochs, int cpu,
				       const struct fieldprof_sample *sample)
{
	const struct fieldprof_section *section;
	struct sections sections = {};
	struct hit hit = { sample, &sections, sample->ip, cpu, sample->period, sample->event };

	for (size_t at = sizeof(*sample); at < sample->size; at += section->bytes) {
		section = (const void *)((const u8 *)sample + at);
		if (!fits(section->bytes, sizeof(*section), sample->size - at))
			return false;
		if (!take_section(attributor, &hit, &sections, section))
			return false;
	}
	return sections.counts ? add_counts(attributor, epochs, hit) :
				 add_hit(attributor, epochs, hit);
}

static struct trail *trail_of(struct attributor *attributor, int cpu)
{
	while (attributor->trails.len <= (size_t)cpu)
		vec_push(&attributor->trails, mem_new(struct trail));
	return attributor->trails.at[cpu];
}

/* Nearly every sample has no section, or user frames alone. */
static ALWAYS_INLINE bool add_sample(struct attributor *attributor, const u32 *epochs, int cpu,
				     const struct fieldprof_sample *sample, size_t room,
				     const struct sections *only_user)
{
	const struct fieldprof_frames *frames = (const void *)(sample + 1);
	struct hit hit = { sample, &no_sections, sample->ip, cpu, sample->period, sample->event };

	if (sample->size != sizeof(*sample)) {
		if (!fits(sample->size, sizeof(*sample) + sizeof(*frames), room))
			return false;
		if (frames->section.kind != FIELDPROF_SECTION_USER_FRAMES ||
		    frames->section.bytes != sample->size - sizeof(*sample))
			return add_with_sections(attributor, epochs, cpu, sample);
		if (!trail_advance(attributor->trail, frames))
			return false;
		/* The sample is of user code, so its address is its first frame. */
		hit.place = attributor->trail->hashes[attributor->trail->len];
		hit.sections = only_user;
	}
	return add_hit(attributor, epochs, hit);
}

size_t attributor_add(struct attributor *attributor, int cpu, const void *records, size_t len)
{
	const u32 *epochs = tracker_epochs(attributor->stacker.tracker);
	const struct fieldprof_sample *sample = records;
	struct sections only_user = {};
	size_t count = 0;

	if (cpu < 0 || cpu >= CPUSET_MAX)
		return 0;
	only_user.user = attributor->trail = trail_of(attributor, cpu);
	framer_begin_batch(attributor->stacker.framer);
	if (framer_names_changed(attributor->stacker.framer))
		attributor_reset(attributor);
	while (len >= sizeof(*sample) &&
	       add_sample(attributor, epochs, cpu, sample, len, &only_user)) {
		count += 1 + sample->repeats;
		len -= sample->size;
		sample = (const void *)((const u8 *)sample + sample->size);
	}
	return count;
}
