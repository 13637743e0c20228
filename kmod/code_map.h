/* SPDX-License-Identifier: GPL-2.0 */
/*
 * code_map.h: the code that one sample has met so far, and what is left of its budget.
 *
 * A loader maps each segment in one piece. So one page that is present places all of its segment,
 * whose bounds the table gives, even while the mappings are locked.
 *
 * Context: as for locate.h.
 */
#ifndef FIELDPROF_CODE_MAP_H
#define FIELDPROF_CODE_MAP_H

#include "budget.h"
#include "locate.h"

#define CODE_MAP_RANGES 16

struct code_range {
	unsigned long start;
	unsigned long bytes;
	u64 frame; /* of @start */
	unsigned long witness; /* the address that was looked up */
};

struct code_map {
	struct locator locator;
	int budget;
	unsigned int nr_ranges;
	struct code_range ranges[CODE_MAP_RANGES];
};

static __always_inline struct code_range *code_map_add(struct code_map *map, unsigned long address,
						       u64 frame)
{
	struct file_tables *tables = &files_of_frame(map->locator.files, frame)->tables;
	const struct fieldprof_table *table = tables_find(tables, frame);
	u32 offset = frame, start = offset & PAGE_MASK, bytes = PAGE_SIZE;
	struct code_range *range;

	if (likely((unsigned long)table > (unsigned long)TABLE_WITHHELD &&
		   offset >= table->code_start && offset < table->code_end)) {
		start = table->code_start;
		bytes = table->code_end - start;
	}
	WRITE_ONCE(tables->used, jiffies);
	map->nr_ranges += map->nr_ranges < CODE_MAP_RANGES;
	range = &map->ranges[map->nr_ranges - 1];
	*range = (struct code_range){ address - (offset - start), bytes, frame - (offset - start),
				      address };
	return range;
}

/* Returns the range that holds @address or, if it is in no file, NULL with its frame in @frame. */
static __always_inline const struct code_range *code_map_find(struct code_map *map,
							      unsigned long address, u64 *frame)
{
	const struct code_range *range;
	u64 found;

	for (range = map->ranges; range < map->ranges + map->nr_ranges; range++)
		if (address - range->start < range->bytes)
			return range;

	map->budget -= COST_PAGE_LOOKUP;
	found = locate_quickly(map->locator.files, address);
	if (unlikely(!found)) {
		map->budget -= COST_MAPPING_SEARCH;
		*frame = found = locate_slowly(&map->locator, address);
		if (!(found & FIELDPROF_FRAME_IN_FILE))
			return NULL;
	}
	return code_map_add(map, address, found);
}

#endif
