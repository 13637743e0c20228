/* SPDX-License-Identifier: GPL-2.0 */
/* query/call_tree.h: the callers or callees of one line of a histogram. */
#ifndef QUERY_CALL_TREE_H
#define QUERY_CALL_TREE_H

#include "query/histogram.h"

/* A longer run of frames with no fork keeps only so many at each end. */
#define TREE_MAX_RUN 128
#define TREE_RUN_END 32

struct tree_node {
	u32 location;
	u32 depth; /* frames from the root */
	u32 forks; /* on the way from the root, its own too */
	u32 skipped; /* frames that are left out just before it */
	bool has_siblings;
	bool is_last; /* of them */
	u32 first; /* the tree's paths that pass through it */
	u32 end;
};

struct tree {
	const struct histogram *hist;
	const struct line *line;
	VEC(struct stack_path) stack_paths;
	VEC(struct tree_node) nodes; /* each before its branches, the largest branch first */
};

struct tree_weight {
	struct u128 samples;
	struct u128 count;
};

/* A branch stays if it reaches @percent_limit of any event. The roots have the depth 0. */
void tree_init(struct tree *tree, const struct histogram *hist, const struct line *line,
	       double percent_limit, u32 max_depth);
void tree_free(struct tree *tree);

struct tree_weight tree_weigh(const struct tree *tree, const struct tree_node *node, size_t event);

#endif
