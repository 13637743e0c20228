/* SPDX-License-Identifier: GPL-2.0 */
/*
 * report/flames.h: one tree of named calls, and what fell on it in each step of time, cut down to
 * what a browser shows quickly.
 */
#ifndef REPORT_FLAMES_H
#define REPORT_FLAMES_H

#include "report/noise.h"
#include "report/site.h"
#include "report/intake.h"

#define FLAMES_ROOT 0

/* Where an intake's sum belongs. */
struct flames_slot {
	u32 step;
	u32 event;
};

struct flame_node {
	u32 parent;
	u32 site;
	double interest; /* its share of each step and event, with all that it calls, added up */
	u32 number; /* among those that are kept, if it is one */
};

/* The samples of a node, without what it calls; or of a function. */
struct flame_cell {
	struct flames_slot slot;
	u32 id;
	double samples;
	struct sampled sampled;
};

struct flames_entry {
	const struct stack_sum *sum;
	struct flames_slot slot;
	u32 node;
	u32 site;
};

struct flames {
	struct sites sites;
	struct table nodes; /* of struct flame_node, each after its parent */
	struct table known; /* the node of each stack below each first node */
	VEC(struct flames_entry) entries;
	u32_vec path;

	/* From flames_finish(). */
	u32_vec kept; /* nodes */
	struct table node_cells; /* by their numbers; what is not kept is its caller's "[rare]" */
	struct table site_cells; /* by site; what is not kept is "[rare]" */
	double rare_node_share; /* the largest in any event, from 0 to 1 */
	double rare_site_share;
};

void flames_init(struct flames *flames, struct dict *dict, struct namer *namer, bool inlined);
void flames_free(struct flames *flames);

/* Borrows @sum. @first is a string's ID for the frame below all others, or ID_NONE. */
void flames_add(struct flames *flames, const struct stack_sum *sum, u32 first,
		struct flames_slot slot);
void flames_finish(struct flames *flames);

static inline struct flame_node *flames_node(const struct flames *flames, u32 id)
{
	return table_at(&flames->nodes, id);
}

#endif
