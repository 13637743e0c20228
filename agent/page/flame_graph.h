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

/* Where a stack's sum belongs. */
struct flame_slot {
	u32 step;
	u32 event;
};

struct flame_node {
	u32 parent;
	u32 location;
	u32 number; /* among those that are kept, if it is one */
};

/* The samples of a node, without what it calls; or of a function. */
struct flame_cell {
	struct flame_slot slot;
	u32 id;
	double samples;
	struct sampled sampled;
	double variance; /* from thinning, here or before */
};

struct flame_entry {
	const struct stack_sum *sum;
	struct flame_slot slot;
	u32 id; /* a node or a location */
};

typedef VEC(struct flame_entry) flame_entry_vec;
typedef VEC(struct flame_cell) flame_cell_vec;

struct flame_graph {
	struct locations locations;
	struct id_table nodes; /* of struct flame_node, each after its parent */
	struct id_table known; /* the node of each stack below each first node */
	flame_entry_vec stacks;
	flame_entry_vec functions;
	u32_vec path;
	bool is_rooted_in_ancestry; /* the owner sets this, for a first frame for each ancestor */

	/* From flame_graph_finish(). */
	u32_vec kept; /* nodes */
	flame_cell_vec node_cells; /* by their numbers */
	flame_cell_vec location_cells;
};

void flame_graph_init(struct flame_graph *graph, struct dict *dict, struct symbolizer *symbolizer,
		      bool inlined);
void flame_graph_free(struct flame_graph *graph);

/* Borrows @sum. @first is a string's ID for the frame below all others, or ID_NONE. */
void flame_graph_add_stack(struct flame_graph *graph, const struct stack_sum *sum, u32 first,
			   struct flame_slot slot);
/* Borrows @sum, which is one of stack_sums_by_frame(). */
void flame_graph_add_function(struct flame_graph *graph, const struct stack_sum *sum,
			      struct flame_slot slot);
void flame_graph_finish(struct flame_graph *graph);

/* As in struct estimation. */
static inline double flame_cell_grain(const struct flame_cell *cell)
{
	return cell->variance / MAX(cell->sampled.count, 1);
}

static inline struct flame_node *flame_graph_node(const struct flame_graph *graph, u32 id)
{
	return id_table_at(&graph->nodes, id);
}

#endif
