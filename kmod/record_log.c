// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/numa.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "counted_alloc.h"
#include "fieldprof_record.h"
#include "record_log.h"

/* The reader has to hold all that comes between two flushes. */
#define MAX_UNFLUSHED_BYTES SZ_256K

/* As the allocator rounds it. */
static noinline size_t entry_bytes(u32 bytes)
{
	return roundup_pow_of_two(sizeof(struct log_entry) + bytes);
}

void record_log_add(struct record_log *log, int cpu, const void *data, u32 bytes)
{
	const size_t size = entry_bytes(bytes);
	struct log_entry *entry = NULL;

	mutex_lock(&log->lock);
	if (!log->has_ended && log->bytes + size <= log->max_bytes)
		entry = counted_alloc(size, GFP_KERNEL | __GFP_RETRY_MAYFAIL, NUMA_NO_NODE);
	if (entry) {
		entry->cpu = cpu;
		entry->bytes = bytes;
		memcpy(entry->data, data, bytes);
		list_add_tail(&entry->link, &log->entries);
		WRITE_ONCE(log->bytes, log->bytes + size);
	} else {
		WRITE_ONCE(log->has_ended, true);
	}
	log->unflushed_bytes = cpu == RECORD_LOG_FLUSH ? 0 : log->unflushed_bytes + bytes;
	if (log->unflushed_bytes > MAX_UNFLUSHED_BYTES && log->flusher)
		mod_delayed_work(system_power_efficient_wq, log->flusher, 0);
	mutex_unlock(&log->lock);
}

void record_log_set_flusher(struct record_log *log, struct delayed_work *flusher)
{
	mutex_lock(&log->lock);
	log->flusher = flusher;
	mutex_unlock(&log->lock);
}

static void forget_address(u64 *address, unsigned long start, size_t bytes)
{
	if ((unsigned long)*address - start < bytes)
		*address = FIELDPROF_FRAME_FREED;
}

static void forget_in_sample(struct fieldprof_sample *sample, unsigned long start, size_t bytes)
{
	struct fieldprof_frames *frames = (void *)(sample + 1), *next;
	u64 *at;

	if (sample->context == FIELDPROF_CONTEXT_USER)
		return;
	forget_address(&sample->ip, start, bytes);
	for (; (void *)frames < (void *)sample + sample->size; frames = next) {
		next = (void *)frames + frames->section.bytes;
		if (frames->section.kind == FIELDPROF_SECTION_KERNEL_FRAMES)
			for (at = frames->at; at < (u64 *)next; at++)
				forget_address(at, start, bytes);
	}
}

void record_log_forget_code(struct record_log *log, const void *start, size_t bytes)
{
	struct fieldprof_sample *sample;
	struct log_entry *entry;

	mutex_lock(&log->lock);
	list_for_each_entry(entry, &log->entries, link) {
		if (entry->cpu == RECORD_LOG_FLUSH)
			continue;
		for (sample = (void *)entry->data;
		     (void *)sample < (void *)entry->data + entry->bytes;
		     sample = (void *)sample + sample->size)
			forget_in_sample(sample, (unsigned long)start, bytes);
		cond_resched();
	}
	mutex_unlock(&log->lock);
}

struct log_entry *record_log_peek(struct record_log *log)
{
	struct log_entry *entry;

	mutex_lock(&log->lock);
	entry = list_first_entry_or_null(&log->entries, struct log_entry, link);
	mutex_unlock(&log->lock);
	return entry;
}

void record_log_drop(struct record_log *log, struct log_entry *entry)
{
	const size_t size = entry_bytes(entry->bytes);

	mutex_lock(&log->lock);
	list_del(&entry->link);
	WRITE_ONCE(log->bytes, log->bytes - size);
	mutex_unlock(&log->lock);
	counted_free(entry, size);
}
