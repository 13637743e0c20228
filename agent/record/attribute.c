// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fieldprof_record.h"
#include "record/attribute.h"
#include "track/images.h"

#define CACHE_BITS 11

_Static_assert((int)CONTEXT_USER == FIELDPROF_CONTEXT_USER &&
		       (int)CONTEXT_KERNEL == FIELDPROF_CONTEXT_KERNEL &&
		       (int)CONTEXT_SOFTIRQ == FIELDPROF_CONTEXT_SOFTIRQ &&
		       (int)CONTEXT_HARDIRQ == FIELDPROF_CONTEXT_HARDIRQ &&
		       (int)CONTEXT_IDLE == FIELDPROF_CONTEXT_IDLE,
	       "a sample's context is stored as it comes");

/* Remembers the row of a sample, for the next one like it. Zeroed, it matches none. */
struct shortcut {
	u64 ip;
	struct span span;
	u32 tid;
	u32 period;
	u32 tag; /* CPU, event and context */
	u32 epoch;
	u32 row;
};

struct attributor {
	struct tracker *tracker;
	struct kernel *kernel;
	struct dict *dict;
	struct window *window;
	struct images images;
	u32 kernel_binary;
	u32 unknown_binary;
	u32 context_tasks[CONTEXT_IDLE + 1]; /* for work that is no task's own */
	bool modules_checked; /* during this batch */
	struct shortcut shortcuts[1 << CACHE_BITS];
};

struct attributor *attributor_new(struct tracker *tracker, struct kernel *kernel, struct dict *dict,
				  struct window *window)
{
	struct attributor *attributor = mem_new(struct attributor);

	attributor->tracker = tracker;
	attributor->kernel = kernel;
	attributor->dict = dict;
	attributor->window = window;
	images_init(&attributor->images);
	attributor->kernel_binary =
		dict_add_binary(dict, "[kernel]", kernel ? kernel_identity(kernel) : "");
	attributor->unknown_binary = dict_add_binary(dict, "[unknown]", "");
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
	images_free(&attributor->images);
	free(attributor);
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

	thread = tracker_thread(attributor->tracker, sample->pid, sample->tid, sample->time_ns,
				span);
	if (!thread)
		return dict_add_task(attributor->dict, "", "", sample->pid, sample->tid);
	if (!thread->cookie)
		thread->cookie = dict_add_task(attributor->dict, thread->comm, thread->process,
					       sample->pid, sample->tid);
	return thread->cookie;
}

static u32 find_user_frame(struct attributor *attributor, const struct fieldprof_sample *sample,
			   struct span *span)
{
	struct mapping *mapping = tracker_mapping(attributor->tracker, sample->pid, sample->ip,
						  sample->time_ns, span);
	u64 offset;

	if (!mapping)
		return dict_add_offset_frame(attributor->dict, attributor->unknown_binary,
					     sample->ip);
	if (!mapping->cookie) {
		char *name = mapping_name(mapping);

		mapping->cookie =
			dict_add_binary(attributor->dict, name,
					images_identify(&attributor->images, sample->pid, mapping));
		free(name);
	}

	/* With no file, only the vDSO and its like have a start that means anything. */
	if (mapping->inode)
		offset = sample->ip - mapping->start + mapping->offset;
	else
		offset = sample->ip - (*mapping->path == '[' ? mapping->start : 0);
	return dict_add_offset_frame(attributor->dict, mapping->cookie, offset);
}

static u32 find_kernel_frame(struct attributor *attributor, u64 ip)
{
	const char *module = NULL;
	const char *name = attributor->kernel ? kernel_find(attributor->kernel, ip, &module) : NULL;
	u32 binary = attributor->kernel_binary;

	if (!name && attributor->kernel && !attributor->modules_checked) {
		attributor->modules_checked = true;
		if (kernel_refresh(attributor->kernel)) {
			attributor_reset(attributor);
			name = kernel_find(attributor->kernel, ip, &module);
		}
	}
	if (!name)
		return dict_add_offset_frame(attributor->dict, binary, ip);

	if (module) {
		char *path = mem_printf("[%s]", module);

		binary = dict_add_binary(attributor->dict, path, "");
		free(path);
	}
	return dict_add_named_frame(attributor->dict, binary, name);
}

static __attribute__((noinline)) u32 find_row(struct attributor *attributor, int cpu,
					      const struct fieldprof_sample *sample, u8 event,
					      u32 period, struct span *span)
{
	struct row_key key = {
		.period = period,
		.task = find_task(attributor, sample, span),
		.cpu = cpu,
		.event = event,
		.context = sample->context,
	};
	u32 frame = sample->context == CONTEXT_USER ? find_user_frame(attributor, sample, span) :
						      find_kernel_frame(attributor, sample->ip);

	key.stack = dict_add_stack(attributor->dict, ID_NONE, frame);
	return table_add(&attributor->window->rows, &key);
}

/* @event and @period stand in for the sample's own. Returns NULL if they make no sense. */
static inline __attribute__((always_inline)) struct row *row_of(
	struct attributor *attributor, const u32 *epochs, int cpu,
	const struct fieldprof_sample *sample, u8 event, u32 period, bool has_counts)
{
	u32 tag = (u32)cpu << 16 | event << 8 | sample->context;
	u32 hash = ((u32)sample->ip + (sample->tid << 12) + tag * 0x1235U) * 0x9e3779b1U;
	struct shortcut *shortcut = &attributor->shortcuts[hash >> (32 - CACHE_BITS)];
	u32 epoch = epochs[sample->pid % TRACKER_EPOCHS];

	if (shortcut->ip != sample->ip || shortcut->tid != sample->tid || shortcut->tag != tag ||
	    shortcut->period != period || shortcut->epoch != epoch ||
	    sample->time_ns < shortcut->span.from_ns ||
	    sample->time_ns >= shortcut->span.until_ns) {
		struct span span = { 0, U64_MAX };
		u32 row;

		if (event >= attributor->window->events.len || sample->context > CONTEXT_IDLE ||
		    (!period && !has_counts))
			return NULL;
		row = find_row(attributor, cpu, sample, event, period, &span);
		*shortcut =
			(struct shortcut){ sample->ip, span, sample->tid, period, tag, epoch, row };
	}
	return window_row(attributor->window, shortcut->row);
}

static inline __attribute__((always_inline)) bool add_plain(struct attributor *attributor,
							    const u32 *epochs, int cpu,
							    const struct fieldprof_sample *sample)
{
	struct row *row =
		row_of(attributor, epochs, cpu, sample, sample->event, sample->period, false);

	if (row)
		row->samples++;
	return row;
}

static bool add_counts(struct attributor *attributor, const u32 *epochs, int cpu,
		       const struct fieldprof_sample *sample, const struct fieldprof_counts *counts)
{
	const __u64 *growth = counts->growth;

	if (counts->section.bytes !=
	    sizeof(*counts) + __builtin_popcount(counts->events) * sizeof(*growth))
		return false;
	for (u32 events = counts->events; events; events &= events - 1) {
		struct row *row =
			row_of(attributor, epochs, cpu, sample, __builtin_ctz(events), 0, true);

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

static __attribute__((noinline)) bool add_with_sections(struct attributor *attributor,
							const u32 *epochs, int cpu,
							const struct fieldprof_sample *sample,
							size_t room)
{
	const struct fieldprof_section *section;
	const struct fieldprof_counts *counts = NULL;

	if (!fits(sample->size, sizeof(*sample), room))
		return false;
	for (size_t at = sizeof(*sample); at < sample->size; at += section->bytes) {
		section = (const void *)((const u8 *)sample + at);
		if (!fits(section->bytes, sizeof(*section), sample->size - at))
			return false;
		if (section->kind == FIELDPROF_SECTION_COUNTS)
			counts = (const void *)section;
	}
	return counts ? add_counts(attributor, epochs, cpu, sample, counts) :
			add_plain(attributor, epochs, cpu, sample);
}

size_t attributor_add(struct attributor *attributor, int cpu, const void *records, size_t len)
{
	const u32 *epochs = tracker_epochs(attributor->tracker);
	const struct fieldprof_sample *sample = records;
	size_t count = 0;

	attributor->modules_checked = false;
	while (len >= sizeof(*sample)) {
		size_t size = sample->size;

		if (size == sizeof(*sample) ?
			    !add_plain(attributor, epochs, cpu, sample) :
			    !add_with_sections(attributor, epochs, cpu, sample, len))
			break;
		count++;
		len -= size;
		sample = (const void *)((const u8 *)sample + size);
	}
	return count;
}
