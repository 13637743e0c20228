/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box_slots.h: an index of the black box's objects or symbols. Each array is a set-associative cache,
 * so it never runs out, and what the latest samples use stays in it.
 *
 * There is no lock. A part in the RAM says itself what it names, and has a check. So a race can cost
 * a name or store it twice, but cannot give a wrong one.
 *
 * Context: any, unless a function says otherwise.
 */
#ifndef FIELDPROF_BOX_SLOTS_H
#define FIELDPROF_BOX_SLOTS_H

#include <linux/jiffies.h>

#include "box_run.h"
#include "counted_alloc.h"

struct box_slot {
	u32 owner, key; /* as the part's second and third fields */
	u32 value; /* the user's */
	u32 used; /* in jiffies; 0 if it is empty */
};

struct box_slots {
	struct box_slot *at;
	struct box_array array;
	u32 part_bytes;
};

/* Context: process. What earlier runs have left is the first to go, once no slot is empty. */
int box_slots_init(struct box_slots *slots, struct box_array array, u32 part_bytes);

/* Also takes zeroed ones. */
static inline void box_slots_destroy(struct box_slots *slots)
{
	counted_free(slots->at, slots->array.count * sizeof(*slots->at));
}

static inline void box_slot_use(struct box_slot *slot)
{
	WRITE_ONCE(slot->used, jiffies | 1);
}

/* Returns NULL if there is none, and otherwise counts as a use. */
struct box_slot *box_slots_find(const struct box_slots *slots, u32 owner, u32 key);
/* Writes @part, which is to be found by those two, over the one with the same or the least used. */
struct box_slot *box_slots_store(const struct box_slots *slots, u32 owner, u32 key, u32 value,
				 void *part);

#endif
