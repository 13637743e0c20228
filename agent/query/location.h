/* SPDX-License-Identifier: GPL-2.0 */
/* query/location.h: numbers frames by what a report shows of them, so that equal ones add up. */
#ifndef QUERY_LOCATION_H
#define QUERY_LOCATION_H

#include "query/sort_key.h"

/* What tells sites apart besides their library. What is not wanted is never read from a file. */
struct site_detail {
	bool symbol;
	bool srcline;
	bool inlined; /* functions are sites of their own in a stack */
};

/* Strings' IDs; ID_NONE for what is not wanted. */
struct site {
	u32 dso;
	u32 symbol;
	u32 srcline;
	u32 inlined; /* 0 or 1 */
};

struct frame_sites {
	u32 first; /* in @chains */
	u32 len;
};

struct sites {
	struct dict *dict;
	struct namer *namer;
	struct site_detail detail;
	struct table all;
	u32_vec own; /* by frame; plus one */
	VEC(struct frame_sites) frames;
	u32_vec chains;
};

void sites_init(struct sites *sites, struct dict *dict, struct namer *namer,
		struct site_detail detail);
void sites_free(struct sites *sites);

/* The real function, with the innermost source line. */
u32 sites_own(struct sites *sites, u32 frame);
/* Replaces @path with a stack's sites, innermost first. */
void sites_of_stack(struct sites *sites, struct stack stack, u32_vec *path);

/* Until the next site is added. */
static inline const struct site *sites_at(const struct sites *sites, u32 number)
{
	return table_at(&sites->all, number);
}

/* Orders by names. */
int sites_compare(const struct sites *sites, u32 left, u32 right);
/* @kind is that of a key of the frame. */
u32 site_value(const struct site *site, enum key_kind kind);

#endif
