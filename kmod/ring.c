// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/topology.h>

#include "ring.h"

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
	ring->editable = flags & FIELDPROF_CAPTURE_REPEATS;
	ring->wake_bytes = flags & FIELDPROF_CAPTURE_PROMPT ? 0 :
							      min(bytes / 8, 4 * RING_CHUNK_BYTES);
	ring->chunk_ends = kcalloc(bytes / RING_CHUNK_BYTES, sizeof(u32), GFP_KERNEL);
	if (!ring->chunk_ends)
		return -ENOMEM;
	/* The owner is told of a failure, so the log needs no trace of it. */
	ring->data = kvzalloc_node(bytes, GFP_KERNEL | __GFP_NOWARN, cpu_to_node(cpu));
	return ring->data ? 0 : -ENOMEM;
}

void ring_destroy(struct ring *ring)
{
	kvfree(ring->data);
	kfree(ring->chunk_ends);
}

/* Context: any, with the ring claimed. */
bool ring_next_chunk(struct ring *ring)
{
	u32 next = chunk_start(ring->head) + RING_CHUNK_BYTES;
	/* Pairs with the release in ring_consume(). */
	u32 waiting = next - chunk_start(smp_load_acquire(&ring->tail));

	/* In a full ring too, or only the samples that have an equal there would be spared. */
	atomic_inc(&ring->edition);
	if (waiting > ring->mask)
		return false;

	*chunk_end(ring, ring->head) = ring->head;
	/* Pairs with the acquire in ring_head(). */
	smp_store_release(&ring->head, next);
	if (ring->urgent || waiting >= ring->wake_bytes)
		irq_work_queue(ring->wake);
	ring->urgent = false;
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
	ring->urgent = true;
	return true;
}

static u32 ring_head(struct ring *ring)
{
	/* Pairs with the releases in ring_commit() and ring_next_chunk(). */
	return smp_load_acquire(&ring->head);
}

static void pass_by(void *unused)
{
}

u32 ring_seal(struct ring *ring, int cpu)
{
	u32 head = ring_head(ring);

	if (ring->editable && ring_has_before(ring, head)) {
		atomic_inc(&ring->edition);
		/* Waits out a handler that has seen the old one. An offline CPU runs none. */
		smp_call_function_single(cpu, pass_by, NULL, true);
	}
	return head;
}

u32 ring_full_head(struct ring *ring)
{
	return chunk_start(ring_head(ring));
}

bool ring_has_before(const struct ring *ring, u32 head)
{
	return (s32)(head - ring->tail) > 0;
}

static bool tail_shares_chunk(const struct ring *ring, u32 head)
{
	return chunk_start(ring->tail) == chunk_start(head);
}

const void *ring_peek(const struct ring *ring, u32 head, u32 *len)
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
