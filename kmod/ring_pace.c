// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>

#include "ring_pace.h"

/* The last chunks are for what a sample takes before it is known to be one too many. */
#define SPARE_BYTES (2 * RING_CHUNK_BYTES)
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

u32 ring_pace_sample(struct ring *ring, u32 size, bool *lost_prefix)
{
	const u32 lasting = FIELDPROF_LASTING_S * HZ;
	u32 paced_bytes = ring->mask + 1 - ring->lag_bytes - SPARE_BYTES;
	u32 age = min_t(unsigned long, jiffies - ring->lags_since, lasting);
	u32 waiting;

	if (ring->is_ahead)
		size = drop_stacks(ring, size, lost_prefix);
	/* The next sample is judged now, so that it need not make a copy only to drop it. */
	waiting = ring->head + size - READ_ONCE(ring->tail);
	ring->lags = waiting > ring->lag_bytes;
	ring->is_ahead = waiting > ring->lag_bytes + paced_bytes / lasting * age;
	return size;
}
