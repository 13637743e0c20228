// SPDX-License-Identifier: GPL-2.0
#include <linux/atomic.h>
#include <linux/hash.h>

#include "box_memory.h"
#include "box_slots.h"

#define WAYS 16
#define NO_OWNER U32_MAX

static u32 offset_of_slot(const struct box_slots *slots, const struct box_slot *slot)
{
	return slots->array.offset + (slot - slots->at) * slots->part_bytes;
}

static void __init spare_earlier_run(const struct box_slots *slots, struct box_slot *slot)
{
	unsigned int run;

	for (run = 0; run < box_run.nr_earlier; run++)
		if (box_part_passes(box_run.found + offset_of_slot(slots, slot), slots->part_bytes,
				    box_run.earlier_salts[run]))
			box_slot_use(slot);
}

int __init box_slots_init(struct box_slots *slots, struct box_array array, u32 part_bytes)
{
	struct box_slot *slot;

	*slots = (struct box_slots){ counted_alloc(array.count * sizeof(*slot), GFP_KERNEL,
						   NUMA_NO_NODE),
				     array, part_bytes };
	if (!slots->at)
		return -ENOMEM;
	for (slot = slots->at; slot < slots->at + array.count; slot++) {
		*slot = (struct box_slot){ NO_OWNER };
		spare_earlier_run(slots, slot);
	}
	return 0;
}

static struct box_slot *first_way(const struct box_slots *slots, u32 owner, u32 key)
{
	u32 set = reciprocal_scale(__hash_32(__hash_32(owner) + key), slots->array.count / WAYS);

	return &slots->at[set * WAYS];
}

struct box_slot *box_slots_find(const struct box_slots *slots, u32 owner, u32 key)
{
	struct box_slot *slot = first_way(slots, owner, key), *end = slot + WAYS;

	for (; slot < end; slot++) {
		if (READ_ONCE(slot->key) == key && READ_ONCE(slot->owner) == owner) {
			box_slot_use(slot);
			return slot;
		}
	}
	return NULL;
}

static u32 age_of(u32 used, u32 now)
{
	return used ? now - used : U32_MAX;
}

/* Of two CPUs that choose the same way, one chooses again. */
static struct box_slot *take_way(struct box_slot *first)
{
	struct box_slot *slot, *oldest;
	u32 used, now;

	do {
		now = jiffies | 1;
		oldest = first;
		used = READ_ONCE(oldest->used);
		for (slot = first + 1; slot < first + WAYS; slot++) {
			u32 other = READ_ONCE(slot->used);

			/* Another CPU may have seen a later tick. */
			if (age_of(other, now + HZ) > age_of(used, now + HZ)) {
				oldest = slot;
				used = other;
			}
		}
	} while (cmpxchg(&oldest->used, used, now) != used);
	return oldest;
}

struct box_slot *box_slots_store(const struct box_slots *slots, u32 owner, u32 key, u32 value,
				 void *part)
{
	struct box_slot *slot = box_slots_find(slots, owner, key) ?:
					take_way(first_way(slots, owner, key));

	WRITE_ONCE(slot->owner, owner);
	WRITE_ONCE(slot->key, key);
	WRITE_ONCE(slot->value, value);
	box_memory_write_part(offset_of_slot(slots, slot), part, slots->part_bytes, box_run.salt);
	return slot;
}
