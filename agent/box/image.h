/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box/image.h: what was left in the black box's RAM. That may be anything, so only the parts that
 * pass their checks are taken. It is read in pieces, since it may be larger than the collector.
 */
#ifndef BOX_IMAGE_H
#define BOX_IMAGE_H

#include "base/id_table.h"
#include "box/block.h"

struct box_image {
	/* Returns false if any of it lies past the end, or cannot be had. */
	bool (*read)(struct box_image *image, u32 offset, void *to, size_t len);
};

typedef VEC(struct fieldprof_box_run) box_header_vec;

/* Appends the header of each run that this version can read, the oldest first. */
void box_image_find_runs(struct box_image *image, box_header_vec *headers);

struct box_object {
	u32 feed; /* these two are the key */
	u32 id;
	struct fieldprof_box_object stored;
};

struct box_symbol {
	u64 key;
	struct fieldprof_box_symbol stored;
};

/* A sound block. */
struct box_extent {
	u64 sequence;
	u32 index;
	int cpu;
	u64 previous_us;
	u64 last_us;
	bool is_broken;
};

struct box_run {
	struct box_image *image;
	const struct fieldprof_box_run *header;
	struct id_table objects;
	VEC(struct box_symbol) symbols;
	VEC(struct box_extent) extents; /* the oldest first, and each once */

	u64 start_us; /* before this, some CPU's samples have been overwritten, or there were none */
	u64 end_us; /* the last sign of life */
	s64 realtime_us; /* the latest that is known of CLOCK_REALTIME less CLOCK_BOOTTIME */
	u32 nr_damaged; /* blocks that are missing, or cut short */
	u32 nr_cpus; /* that have a block */
	bool has_stacks;

	u8 *data; /* of @block */
	struct box_block block;
};

/* Borrows both. */
struct box_run *box_run_open(struct box_image *image, const struct fieldprof_box_run *header);
void box_run_close(struct box_run *run);

/* Opens run->block. Returns false if it is unsound, or another run's. */
bool box_run_read_block(struct box_run *run, u32 index);
/* These return NULL if it has made room for another, or is damaged. A module's @feed is 0. */
const struct box_object *box_run_object(const struct box_run *run, u32 feed, u32 id);
const struct fieldprof_box_symbol *box_run_symbol(const struct box_run *run, u32 module,
						  s64 offset);

#endif
