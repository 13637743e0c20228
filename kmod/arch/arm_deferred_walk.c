// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>

#include "../deferred_walk.h"
#include "../walk_budget.h"
#include "kernel_walk.h"

/* These are not in enum fieldprof_section_kind. The agent sees only padding, and skips it. */
#define SECTION_DEFERRED RING_SECTION_DEFERRED
#define SECTION_PADDING 0

struct deferred_stack {
	struct fieldprof_section section;
	u32 bytes;
	u32 words[];
};

u32 deferred_walk_add(struct ring *ring, u32 size, u32 more, unsigned long sp, int *budget)
{
	unsigned long bytes = (unsigned long)task_pt_regs(current) - sp;
	u32 whole = round_up(sizeof(struct deferred_stack) + bytes, sizeof(u64));
	struct deferred_stack *copy;

	if (!ring_extend(ring, size, whole + more))
		return size;
	copy = ring_record(ring) + size;
	*copy = (struct deferred_stack){ { SECTION_DEFERRED, whole }, bytes };
	/* Unlike memcpy(), this may read what KASAN has put between a frame's variables. */
	for (bytes = 0; bytes < copy->bytes; bytes += sizeof(u32))
		copy->words[bytes / sizeof(u32)] = READ_ONCE_NOCHECK(*(u32 *)(sp + bytes));
	*budget -= copy->bytes / sizeof(u32) * COST_COPIED_KERNEL_WORD;
	/* Committing the record publishes this too. */
	WRITE_ONCE(ring->deferred_added, ring->deferred_added + 1);
	return size + whole;
}

/* @frames grows into the place of @copy, which follows it. */
static void finish(struct fieldprof_frames *frames, struct deferred_stack *copy)
{
	unsigned int count = (frames->section.bytes - sizeof(*frames)) / sizeof(*frames->at);
	u32 callers[FIELDPROF_MAX_KERNEL_FRAMES], bytes = copy->section.bytes;
	unsigned int room =
		min_t(unsigned int, ARRAY_SIZE(callers) - count, bytes / sizeof(u64) - 1);
	unsigned int i, more;

	more = arch_walk_kernel_copy(frames->at[count - 1], copy->words, copy->bytes, callers,
				     room);
	memset(copy, 0, bytes);
	for (i = 0; i < more; i++)
		frames->at[count + i] = callers[i];
	frames->section.bytes += more * sizeof(*frames->at);
	if (more)
		frames->end = FIELDPROF_WALK_WHOLE;
	*(struct fieldprof_section *)&frames->at[count + more] =
		(struct fieldprof_section){ SECTION_PADDING, bytes - more * sizeof(*frames->at) };
}

static bool finish_sample(struct fieldprof_sample *sample)
{
	struct fieldprof_section *section = (void *)(sample + 1), *next;
	void *end = (void *)sample + sample->size;

	for (; (void *)section < end; section = next) {
		next = (void *)section + section->bytes;
		if ((void *)next < end && next->kind == SECTION_DEFERRED) {
			finish((void *)section, (void *)next);
			return true;
		}
	}
	return false;
}

void deferred_walk_finish(struct ring *ring, void *records, u32 len)
{
	struct fieldprof_sample *sample = records;

	while (ring->deferred_finished != READ_ONCE(ring->deferred_added) &&
	       (void *)sample < records + len) {
		ring->deferred_finished += finish_sample(sample);
		sample = (void *)sample + sample->size;
	}
}
