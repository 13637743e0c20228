// SPDX-License-Identifier: GPL-2.0
#include "source/perf_ring.h"
#include "support/test.h"

#define RING_BYTES 256

TEST(records_of_any_length_come_out_whole_and_aligned_wherever_they_wrap)
{
	u8 *data = until_test_ends(malloc(RING_BYTES));
	struct perf_ring ring = { .data = data, .bytes = RING_BYTES };

	for (int round = 0; round < 2000; round++) {
		struct {
			struct perf_event_header header;
			u8 body[64];
		} sent = { .header = { .size = sizeof(sent.header) +
					       random_below(sizeof(sent.body)) } };
		const struct perf_event_header *record;

		array_for_each(byte, sent.body)
			*byte = random_u64();
		for (size_t i = 0; i < sent.header.size; i++)
			data[ring.head++ % RING_BYTES] = ((u8 *)&sent)[i];
		record = perf_ring_peek(&ring);
		assert_int_equal((uintptr_t)record % sizeof(u64), 0);
		assert_memory_equal(record, &sent, sent.header.size);
		perf_ring_consume(&ring, record);
		assert_null(perf_ring_peek(&ring));
	}
	perf_ring_unmap(&ring);
}
