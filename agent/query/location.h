/* SPDX-License-Identifier: GPL-2.0 */
/* query/location.h: numbers frames by what a report shows of them, so that equal ones add up. */
#ifndef QUERY_LOCATION_H
#define QUERY_LOCATION_H

#include "query/sort_key.h"

/*
 * What tells locations apart besides their library. What is not wanted is never read from a file.
 */
struct location_detail {
	bool symbol;
	bool srcline;
	bool inlined; /* functions are locations of their own in a stack */
	bool hosts; /* and differ by the real function that they are in */
};

/* Strings' IDs; ID_NONE for what is not wanted. */
struct location {
	u32 dso;
	u32 symbol;
	u32 srcline;
	u32 inlined; /* 0 or 1 */
	u32 host; /* the real function that an inlined one is in */
};

struct frame_locations {
	u32 first; /* in @chains */
	u32 len;
};

struct locations {
	struct dict *dict;
	struct symbolizer *symbolizer;
	struct location_detail detail;
	struct id_table all;
	u32_vec own; /* by frame; plus one */
	VEC(struct frame_locations) frames;
	u32_vec chains;
};

void locations_init(struct locations *locations, struct dict *dict, struct symbolizer *symbolizer,
		    struct location_detail detail);
void locations_free(struct locations *locations);

/* The real function, with the innermost source line. */
u32 locations_own(struct locations *locations, u32 frame);
/* Replaces @path with a stack's locations, innermost first. */
void locations_of_stack(struct locations *locations, struct stack stack, u32_vec *path);
/* The same by its ID. ID_NONE has none. */
void locations_of_stack_id(struct locations *locations, u32 id, u32_vec *path);

/* Until the next location is added. */
static inline const struct location *locations_at(const struct locations *locations, u32 number)
{
	return id_table_at(&locations->all, number);
}

/* Orders by names. */
int locations_compare(const struct locations *locations, u32 left, u32 right);
/* @kind is that of a key of the frame. */
u32 location_value(const struct location *location, enum key_kind kind);

#endif
