/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ring.h: one CPU's queue of records, written by overflow handlers and read by delivery.c.
 *
 * The ring is cut into chunks, each of which fits one message. No record crosses a chunk, so the
 * reader need not parse them, and the writer looks at the reader only when it leaves a chunk.
 */
#ifndef FIELDPROF_RING_H
#define FIELDPROF_RING_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/irq_work.h>
#include <linux/types.h>

#include "fieldprof_netlink.h"
#include "task_section.h"

#define RING_CHUNK_BYTES FIELDPROF_MAX_MESSAGE_BYTES
/* Leaves room for netlink's headers and skb_shared_info in an allocation of the chunk's size. */
#define RING_CHUNK_FILL (RING_CHUNK_BYTES - 1024)

/* In no enum fieldprof_section_kind, as it is never sent: see deferred_walk.h. */
#define RING_SECTION_DEFERRED U16_MAX

/* Which records may have a copy of their user stack. */
enum ring_copies {
	RING_COPIES_ALL,
	RING_COPIES_SAMPLES, /* and no switches */
	RING_COPIES_NONE,
};

/* What the next sample may take: see ring_pace.h. */
enum ring_pace {
	RING_PACE_FREE,
	RING_PACE_THRIFTY, /* of its stack, a copy for stack_changes.h */
	RING_PACE_AHEAD, /* no stack */
};

/* Positions are byte counts that run freely; masking one gives its place in @data. */
struct ring {
	void *data;
	u32 mask;
	u32 head;
	bool busy;
	bool lags; /* over @lag_bytes wait for the reader: see ring_pace.h */
	u8 pace; /* enum ring_pace */
	u8 copies; /* enum ring_copies; the reader may change it with WRITE_ONCE() */
	u32 wake_bytes; /* the reader is woken once full chunks hold this much */
	u32 *chunk_ends; /* the position at which the writer left each chunk */
	struct irq_work *wake;
	struct named_task named;
	u32 deferred_added; /* see deferred_walk.h */
	u32 lag_bytes; /* 0 if it is not paced */
	unsigned long lags_since; /* in jiffies */
	u64 *kept_stack; /* see stack_changes.h */

	u32 tail ____cacheline_aligned;
	u32 goal; /* the reader's: where the head was when it began */
	u32 deferred_finished;
};

/* @flags are the capture's. */
int ring_init(struct ring *ring, int cpu, u32 bytes, u32 flags, struct irq_work *wake);
/* Also takes a zeroed ring. */
void ring_destroy(struct ring *ring);

bool ring_next_chunk(struct ring *ring);

/*
 * Fails in an NMI that has interrupted another writer. The writer's other functions need the claim.
 *
 * Context: any, on the ring's CPU, with interrupts off.
 */
static __always_inline bool ring_claim(struct ring *ring)
{
	if (unlikely(READ_ONCE(ring->busy)))
		return false;
	WRITE_ONCE(ring->busy, true);
	/* Only this CPU looks at busy, so only the compiler needs ordering. */
	barrier();
	return true;
}

static __always_inline void ring_release(struct ring *ring)
{
	barrier();
	WRITE_ONCE(ring->busy, false);
}

/* Makes room at ring_record(), for ring_commit() to publish. Fails if the ring is full. */
static __always_inline bool ring_reserve(struct ring *ring, u32 len)
{
	return likely(ring->head % RING_CHUNK_BYTES + len <= RING_CHUNK_FILL) ||
	       ring_next_chunk(ring);
}

static __always_inline void *ring_record(const struct ring *ring)
{
	return ring->data + (ring->head & ring->mask);
}

/*
 * Makes room for @more bytes after the @len that are written of the reserved record. It may move.
 */
bool ring_extend(struct ring *ring, u32 len, u32 more);

static inline bool ring_is_half_full(const struct ring *ring)
{
	return ring->head - READ_ONCE(ring->tail) > ring->mask / 2;
}

/* Has the records sent as soon as the handler is done, without waiting for more. */
static inline void ring_wake(struct ring *ring)
{
	irq_work_queue(ring->wake);
}

static __always_inline void ring_commit(struct ring *ring, u32 len)
{
	/* Pairs with the acquire in ring_head(). */
	smp_store_release(&ring->head, ring->head + len);
}

/* The reader's side. Context: process, one caller at a time. */

/* The end of the committed records. */
u32 ring_head(struct ring *ring);
bool ring_has_before(const struct ring *ring, u32 head);
/* The oldest records before @head, up to the end of their chunk. @len may come back as 0. */
void *ring_peek(const struct ring *ring, u32 head, u32 *len);
/* Gives the writer back what ring_peek() returned for the same @head. */
void ring_consume(struct ring *ring, u32 head);

#endif
