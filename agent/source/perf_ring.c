// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "source/perf_ring.h"

/*
 * 32-bit PowerPC has no 64-bit atomics, and a 32-bit kernel only counts to 2^32 anyway. So the
 * head is read through its lower half.
 */
static const u32 *lower_half(const __u64 *value)
{
	return (const u32 *)value + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

bool perf_ring_map(struct perf_ring *ring, int fd, size_t bytes)
{
	size_t page = getpagesize();
	void *map = mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED)
		return false;
	*ring = (struct perf_ring){ .control = map, .data = (u8 *)map + page, .bytes = bytes };
	return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->bytes);
	vec_free(&ring->unwrapped);
	*ring = (struct perf_ring){};
}

size_t perf_ring_refresh(struct perf_ring *ring)
{
	u32 waiting;

	if (!ring->control)
		return 0;
	/* Pairs with the kernel's barrier between a record and the head. */
	waiting = __atomic_load_n(lower_half(&ring->control->data_head), __ATOMIC_ACQUIRE) -
		  (u32)ring->tail;
	ring->head = ring->tail + waiting;
	return waiting;
}

static const struct perf_event_header *copy_out(struct perf_ring *ring, size_t offset, size_t len)
{
	size_t first = MIN(len, ring->bytes - offset);

	vec_reserve(&ring->unwrapped, len);
	memcpy(ring->unwrapped.at, ring->data + offset, first);
	memcpy(ring->unwrapped.at + first, ring->data, len - first);
	return (const void *)ring->unwrapped.at;
}

/*
 * The kernel cuts a copy of the stack off at the end of the address space, to any length. Later
 * records then lie at odd places, and even a header may wrap.
 */
const struct perf_event_header *perf_ring_peek(struct perf_ring *ring)
{
	size_t offset = ring->tail & (ring->bytes - 1);
	const struct perf_event_header *record = (const void *)(ring->data + offset);

	if (ring->tail >= ring->head)
		return NULL;
	if (offset % sizeof(u64))
		record = copy_out(ring, offset, sizeof(*record));
	else if (record->size <= ring->bytes - offset)
		return record;
	return copy_out(ring, offset, record->size);
}

void perf_ring_consume(struct perf_ring *ring, const struct perf_event_header *record)
{
	ring->tail += MAX(record->size, sizeof(*record));
}

void perf_ring_release(struct perf_ring *ring)
{
	if (ring->released == ring->tail)
		return;
	ring->released = ring->tail;
	/* Pairs with the kernel's control dependency between reading the tail and writing. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	*(volatile __u64 *)&ring->control->data_tail = ring->tail;
}
