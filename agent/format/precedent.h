/* SPDX-License-Identifier: GPL-2.0 */
/* format/precedent.h: what the earlier windows of a series leave for the next to be told from. */
#ifndef FORMAT_PRECEDENT_H
#define FORMAT_PRECEDENT_H

#include "base/id_table.h"
#include "base/vec.h"

enum number_list {
	NUMBERS_DURATION,
	NUMBERS_COUNTERS,
	NUMBERS_TOTALS,
	NUMBER_LISTS
};

/* Starts out zeroed. */
struct precedent {
	u64 stream;
	u64 next_number;
	u64 end_ns;
	VEC(u64) numbers[NUMBER_LISTS]; /* the latest at each place in a window's list */
	struct id_table threads; /* of the traces; only format/trace_codec.c knows its entries */
};

#endif
