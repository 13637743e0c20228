/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/boot_order.h: lays boots out on one axis of time, in the order in which they ran.
 *
 * A boot whose dates can be believed lies at its dates. A board with no clock battery repeats its
 * dates at every boot, so such boots lie back to back, and a board's last one ends with the axis.
 */
#ifndef QUERY_BOOT_ORDER_H
#define QUERY_BOOT_ORDER_H

#include "query/time_coverage.h"

struct boot {
	u32 id;
	u32 board;
	u64 number; /* the collector's, or 0 */
	s64 date_ns; /* of its beginning; 0 if its clock was never set */
	s64 length_ns; /* up to the end of its last window */

	/* From boot_order_finish() on. */
	s64 start_ns; /* on the axis */
	u32 later; /* how many boots of its board follow it */
	bool follows; /* another boot of its board */
	bool believed;
};

/* Starts out zeroed. */
struct boot_order {
	struct id_table boots;
	s64 end_ns; /* of the axis; the latest date that is believed, unless the owner has set it */
};

void boot_order_add(struct boot_order *boot_order, const struct dict *dict,
		    const struct window *window, const struct dates *dates);
/* After those: a boot in which a collector has started, unless a window has told of it. */
void boot_order_add_empty(struct boot_order *boot_order, u32 id, u32 board, u64 number);
void boot_order_finish(struct boot_order *boot_order);
void boot_order_free(struct boot_order *boot_order);

/* NULL if no window of that boot was added. Imports are of no boot. */
const struct boot *boot_order_find(const struct boot_order *boot_order, u32 id);
/* Where a window lies on the axis. */
struct dates boot_order_place(const struct boot_order *boot_order, const struct dict *dict,
			      const struct window *window);

#endif
