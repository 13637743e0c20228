// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>

#include "ring_pace.h"
#include "stack_changes.h"

/*
 * What a sample with a whole copy may take, with the end of a chunk that it skips. As much is left
 * after one, for the times that a loop is sampled in an unusual place.
 */
#define SPARE_BYTES (2 * RING_CHUNK_BYTES)
/* A ring is found to lag only when it leaves a chunk, up to two chunks late. */
#define HEAD_START_BYTES (2 * RING_CHUNK_BYTES + SPARE_BYTES)
/* A few frames cost little more than the section that says they are missing. */
#define CHEAP_STACK_BYTES 32

static bool is_frames(const struct fieldprof_section *section)
{
	return section->kind == FIELDPROF_SECTION_KERNEL_FRAMES ||
	       section->kind == FIELDPROF_SECTION_USER_FRAMES;
}

/* All that follows a sample's first frames is of its stacks. */
static u32 drop_stacks(struct ring *ring, u32 size, bool *lost_prefix)
{
	void *const record = ring_record(ring), *const end = record + size;
	struct fieldprof_section *first = record + sizeof(struct fieldprof_sample), *section;

	while ((void *)first < end && !is_frames(first))
		first = (void *)first + first->bytes;
	if (end - (void *)first <= CHEAP_STACK_BYTES)
		return size;

	for (section = first; (void *)section < end; section = (void *)section + section->bytes) {
		if (section->kind == FIELDPROF_SECTION_USER_FRAMES)
			*lost_prefix = ((struct fieldprof_frames *)section)->is_prefix;
		else if (section->kind == RING_SECTION_DEFERRED)
			WRITE_ONCE(ring->deferred_added, ring->deferred_added - 1);
	}
	*(struct fieldprof_no_room *)first = (struct fieldprof_no_room){
		{ FIELDPROF_SECTION_NO_ROOM, sizeof(struct fieldprof_no_room) }
	};
	return (void *)first + sizeof(struct fieldprof_no_room) - record;
}

static u32 tell_changes(struct ring *ring, u32 size)
{
	const struct fieldprof_stack *stack;
	u32 at;

	for (at = sizeof(struct fieldprof_sample); at < size; at += stack->section.bytes) {
		stack = ring_record(ring) + at;
		/* One that has no mappings after it has had no room to grow. */
		if (stack->section.kind == FIELDPROF_SECTION_STACK &&
		    at + stack->section.bytes < size)
			return at + stack_changes_tell(ring->kept_stack, (void *)stack, size - at);
	}
	return size;
}

u32 ring_pace_sample(struct ring *ring, u32 size, bool *lost_prefix)
{
	const u32 lasting = FIELDPROF_LASTING_S * HZ;
	u32 paced_bytes = ring->mask + 1 - ring->lag_bytes - HEAD_START_BYTES - SPARE_BYTES;
	u32 age = min_t(unsigned long, jiffies - ring->lags_since, lasting);
	u32 allowed = ring->lag_bytes + HEAD_START_BYTES + paced_bytes / lasting * age, waiting;

	if (ring->pace == RING_PACE_AHEAD)
		size = drop_stacks(ring, size, lost_prefix);
	else if (ring->pace == RING_PACE_THRIFTY)
		size = tell_changes(ring, size);
	/* The next sample is judged now, so that it need not make a copy only to drop it. */
	waiting = ring->head + size - READ_ONCE(ring->tail);
	ring->lags = waiting > ring->lag_bytes;
	if (!ring->lags || waiting + 2 * SPARE_BYTES <= allowed)
		ring->pace = RING_PACE_FREE;
	else
		ring->pace = waiting <= allowed ? RING_PACE_THRIFTY : RING_PACE_AHEAD;
	return size;
}
