// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "counted_alloc.h"
#include "ring.h"

#define MIN_PACED_BYTES (16 * RING_CHUNK_BYTES)

static u32 chunk_start(u32 position)
{
	return round_down(position, RING_CHUNK_BYTES);
}

static u32 *chunk_end(const struct ring *ring, u32 position)
{
	return &ring->chunk_ends[(position & ring->mask) / RING_CHUNK_BYTES];
}

int ring_init(struct ring *ring, int cpu, u32 bytes, u32 flags, struct irq_work *wake)
{
	ring->mask = bytes - 1;
	ring->wake = wake;
	ring->wake_bytes = flags & FIELDPROF_CAPTURE_PROMPT ? 0 :
							      min(bytes / 8, 4 * RING_CHUNK_BYTES);
	/* Switches come in storms, which even a reader that runs gets behind with. */
	if (flags & FIELDPROF_CAPTURE_LASTING && flags & FIELDPROF_CAPTURE_STACKS &&
	    bytes >= MIN_PACED_BYTES) {
		ring->lag_bytes = flags & FIELDPROF_CAPTURE_SWITCHES ? bytes / 2 : bytes / 8;
		ring->kept_stack = kzalloc(FIELDPROF_KEPT_STACK_BYTES, GFP_KERNEL);
		if (!ring->kept_stack)
			return -ENOMEM;
	}
	ring->chunk_ends = kcalloc(bytes / RING_CHUNK_BYTES, sizeof(u32), GFP_KERNEL);
	if (!ring->chunk_ends || named_task_init(&ring->named, flags, cpu_to_node(cpu)))
		return -ENOMEM;
	ring->data = counted_alloc(bytes, GFP_KERNEL | __GFP_ZERO, cpu_to_node(cpu));
	return ring->data ? 0 : -ENOMEM;
}

void ring_destroy(struct ring *ring)
{
	counted_free(ring->data, ring->mask + 1);
	named_task_destroy(&ring->named);
	kfree(ring->chunk_ends);
	kfree(ring->kept_stack);
}

/* Context: any, with the ring claimed. */
bool ring_next_chunk(struct ring *ring)
{
	u32 next = chunk_start(ring->head) + RING_CHUNK_BYTES;
	/* Pairs with the release in ring_consume(). */
	u32 waiting = next - chunk_start(smp_load_acquire(&ring->tail));

	if (waiting > ring->mask)
		return false;

	*chunk_end(ring, ring->head) = ring->head;
	/* Pairs with the acquire in ring_head(). */
	smp_store_release(&ring->head, next);
	if (waiting >= ring->wake_bytes)
		ring_wake(ring);
	if (ring->lag_bytes && waiting > ring->lag_bytes + RING_CHUNK_BYTES && !ring->lags) {
		ring->lags = true;
		ring->lags_since = jiffies;
	}
	return true;
}

bool ring_extend(struct ring *ring, u32 len, u32 more)
{
	void *record = ring_record(ring);

	if (ring->head % RING_CHUNK_BYTES + len + more > RING_CHUNK_FILL) {
		if (!ring_next_chunk(ring))
			return false;
		memcpy(ring_record(ring), record, len);
	}
	return true;
}

u32 ring_head(struct ring *ring)
{
	named_task_doubt(&ring->named);
	/* Pairs with the releases in ring_commit() and ring_next_chunk(). */
	return smp_load_acquire(&ring->head);
}

bool ring_has_before(const struct ring *ring, u32 head)
{
	return (s32)(head - ring->tail) > 0;
}

static bool tail_shares_chunk(const struct ring *ring, u32 head)
{
	return chunk_start(ring->tail) == chunk_start(head);
}

void *ring_peek(const struct ring *ring, u32 head, u32 *len)
{
	*len = (tail_shares_chunk(ring, head) ? head : *chunk_end(ring, ring->tail)) - ring->tail;
	return ring->data + (ring->tail & ring->mask);
}

void ring_consume(struct ring *ring, u32 head)
{
	if (!tail_shares_chunk(ring, head))
		head = chunk_start(ring->tail) + RING_CHUNK_BYTES;
	/* Pairs with the acquire in ring_next_chunk(). */
	smp_store_release(&ring->tail, head);
}
