// SPDX-License-Identifier: GPL-2.0
/*
 * The paths that share their first frames are kept next to each other, so a node is a range of
 * them. Only the branches that are shown are ever split further.
 */
#include <string.h>

#include "query/call_tree.h"

#define ENDED U32_MAX

struct branch {
	struct tree_node node;
	struct u128 first_count; /* of the first event */
	double largest_percent;
};

struct grower {
	struct tree *tree;
	double percent_limit;
	u32 max_depth;
	u32 depth; /* at which paths are being told apart */
	VEC(struct branch) pending; /* the next to be shown is last */
};

struct tree_weight tree_weigh(const struct tree *tree, const struct tree_node *node, size_t event)
{
	struct tree_weight weight = {};

	for (u32 i = node->first; i < node->end; i++) {
		const struct stack_sum *sum =
			stack_sums_at(tree->hist->sums, tree->stack_paths.at[i].sum);

		if (sum->key.event == event) {
			u128_add(&weight.samples, sum->samples);
			u128_add(&weight.count, sum->count);
		}
	}
	return weight;
}

static u32 next_location(const struct grower *grower, const struct stack_path *stack_path)
{
	const u32_vec *steps = &grower->tree->hist->steps;

	return grower->depth < stack_path->len ? steps->at[stack_path->first + grower->depth] :
						 ENDED;
}

static int compare_stack_paths(const void *left, const void *right, void *grower)
{
	u32 a = next_location(grower, left), b = next_location(grower, right);

	return COMPARE(a, b);
}

/* The smallest first. Names break ties, so that every machine gives the same order. */
static int compare_branches(const void *left, const void *right, void *context)
{
	const struct branch *a = left, *b = right;
	const struct grower *grower = context;

	return u128_compare(a->first_count, b->first_count)	       ?:
		       COMPARE(a->largest_percent, b->largest_percent) ?:
		       locations_compare(&grower->tree->hist->locations, b->node.location,
					 a->node.location);
}

static void offer_branch(struct grower *grower, const struct tree_node *node)
{
	const struct summary *summary = grower->tree->hist->summary;
	struct branch branch = { .node = *node };

	for (size_t i = 0; i < summary->events.len; i++) {
		struct u128 count = tree_weigh(grower->tree, node, i).count;

		if (i == grower->tree->hist->options.lead_event)
			branch.first_count = count;
		if (!u128_is_zero(count))
			branch.largest_percent =
				MAX(branch.largest_percent,
				    u128_percent(count, summary->events.at[i].count));
	}
	if (branch.largest_percent >= grower->percent_limit)
		vec_push(&grower->pending, branch);
}

/* Where the paths that go on as number @first does come to an end. */
static u32 branch_end(const struct grower *grower, u32 first, u32 end)
{
	const struct stack_path *stack_paths = grower->tree->stack_paths.at;
	u32 location = next_location(grower, &stack_paths[first]);

	while (first < end && next_location(grower, &stack_paths[first]) == location)
		first++;
	return first;
}

/* Queues the branches that leave @parent for @depth. Returns how many there are. */
static size_t split(struct grower *grower, const struct tree_node *parent, u32 depth)
{
	struct stack_path *stack_paths = grower->tree->stack_paths.at;
	struct tree_node node = { .depth = depth, .forks = parent->forks };
	size_t before = grower->pending.len, count;

	if (depth > grower->max_depth)
		return 0;
	grower->depth = depth;
	if (branch_end(grower, parent->first, parent->end) < parent->end)
		qsort_r(stack_paths + parent->first, parent->end - parent->first,
			sizeof(*stack_paths), compare_stack_paths, grower);
	for (node.first = parent->first; node.first < parent->end; node.first = node.end) {
		node.location = next_location(grower, &stack_paths[node.first]);
		node.end = branch_end(grower, node.first, parent->end);
		if (node.location != ENDED)
			offer_branch(grower, &node);
	}

	count = grower->pending.len - before;
	if (count < 2)
		return count;
	qsort_r(grower->pending.at + before, count, sizeof(struct branch), compare_branches,
		grower);
	for (size_t i = before; i < grower->pending.len; i++) {
		grower->pending.at[i].node.forks++;
		grower->pending.at[i].node.has_siblings = true;
		grower->pending.at[i].node.is_last = i == before;
	}
	return count;
}

/* Of the nodes from @first on. */
static void shorten_run(struct tree *tree, size_t first)
{
	struct tree_node *gap = tree->nodes.at + first;
	size_t len = tree->nodes.len - first;

	if (len <= TREE_MAX_RUN)
		return;
	gap += TREE_RUN_END;
	memmove(gap, tree->nodes.at + tree->nodes.len - TREE_RUN_END, TREE_RUN_END * sizeof(*gap));
	gap->skipped = len - 2 * TREE_RUN_END;
	tree->nodes.len -= gap->skipped;
}

void tree_init(struct tree *tree, const struct histogram *hist, const struct line *line,
	       double percent_limit, u32 max_depth)
{
	struct grower grower = { .tree = tree,
				 .percent_limit = percent_limit,
				 .max_depth = max_depth };
	size_t run = 0;

	*tree = (struct tree){ .hist = hist, .line = line };
	vec_for_each(stack_path, &line->stack_paths)
		vec_push(&tree->stack_paths, *stack_path);
	if (tree->stack_paths.len)
		split(&grower, &(struct tree_node){ .end = tree->stack_paths.len }, 0);

	while (grower.pending.len) {
		struct tree_node node = grower.pending.at[--grower.pending.len].node;

		vec_push(&tree->nodes, node);
		if (split(&grower, &node, node.depth + 1) != 1) {
			shorten_run(tree, run);
			run = tree->nodes.len;
		}
	}
	vec_free(&grower.pending);
}

void tree_free(struct tree *tree)
{
	vec_free(&tree->stack_paths);
	vec_free(&tree->nodes);
}
