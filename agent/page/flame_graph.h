/* SPDX-License-Identifier: GPL-2.0 */
/*
 * page/flame_graph.h: one tree of named calls, and what fell on it in each step of time, thinned to
 * what a browser shows quickly.
 */
#ifndef PAGE_FLAME_GRAPH_H
#define PAGE_FLAME_GRAPH_H

#include "query/noise.h"
#include "query/location.h"
#include "query/stack_sums.h"

#define FLAMES_ROOT 0

/* Where an intake's sum belongs. */
struct flames_slot {
	u32 step;
	u32 event;
};

struct flame_node {
	u32 parent;
	u32 site;
	u32 number; /* among those that are kept, if it is one */
};

/* The samples of a node, without what it calls; or of a function. */
struct flame_cell {
	struct flames_slot slot;
	u32 id;
	double samples;
	struct sampled sampled;
	double variance; /* from thinning, here or before */
};

struct flames_entry {
	const struct stack_sum *sum;
	struct flames_slot slot;
	u32 id; /* a node or a site */
};

typedef VEC(struct flames_entry) flames_entry_vec;
typedef VEC(struct flame_cell) flame_cell_vec;

struct flames {
	struct sites sites;
	struct table nodes; /* of struct flame_node, each after its parent */
	struct table known; /* the node of each stack below each first node */
	flames_entry_vec stacks;
	flames_entry_vec functions;
	u32_vec path;

	/* From flames_finish(). */
	u32_vec kept; /* nodes */
	flame_cell_vec node_cells; /* by their numbers */
	flame_cell_vec site_cells;
};

void flames_init(struct flames *flames, struct dict *dict, struct namer *namer, bool inlined);
void flames_free(struct flames *flames);

/* Borrows @sum. @first is a string's ID for the frame below all others, or ID_NONE. */
void flames_add_stack(struct flames *flames, const struct stack_sum *sum, u32 first,
		      struct flames_slot slot);
/* Borrows @sum, which is one of an intake's own sums. */
void flames_add_function(struct flames *flames, const struct stack_sum *sum,
			 struct flames_slot slot);
void flames_finish(struct flames *flames);

/* As in struct estimation. */
static inline double flame_cell_grain(const struct flame_cell *cell)
{
	return cell->variance / MAX(cell->sampled.count, 1);
}

static inline struct flame_node *flames_node(const struct flames *flames, u32 id)
{
	return table_at(&flames->nodes, id);
}

#endif
