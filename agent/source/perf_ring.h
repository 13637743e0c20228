/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_ring.h: reads the records in a perf event's mapped buffer. */
#ifndef SOURCE_PERF_RING_H
#define SOURCE_PERF_RING_H

#include <linux/perf_event.h>

#include "base/vec.h"

/* A zeroed ring is empty. */
struct perf_ring {
	struct perf_event_mmap_page *control;
	const u8 *data;
	size_t bytes;
	u64 head;
	u64 tail;
	u64 released; /* the tail as the kernel knows it */
	VEC(u8) unwrapped;
};

/* @bytes is a power of two, of a page or more. Sets errno on failure. */
bool perf_ring_map(struct perf_ring *ring, int fd, size_t bytes);
void perf_ring_unmap(struct perf_ring *ring);

/* Looks for new records, and returns the bytes that are waiting. */
size_t perf_ring_refresh(struct perf_ring *ring);
/* The oldest record that the last refresh saw, or NULL. It lasts until the next peek or release. */
const struct perf_event_header *perf_ring_peek(struct perf_ring *ring);
void perf_ring_consume(struct perf_ring *ring, const struct perf_event_header *record);
/* Gives the room of the consumed records back to the kernel. */
void perf_ring_release(struct perf_ring *ring);

#endif
