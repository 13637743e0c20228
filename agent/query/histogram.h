/* SPDX-License-Identifier: GPL-2.0 */
/* query/histogram.h: one line for each combination of the sort keys, the largest first. */
#ifndef QUERY_HISTOGRAM_H
#define QUERY_HISTOGRAM_H

#include "query/stack_sums.h"
#include "query/location.h"

/* As in perf, by what comes first. */
enum tree_order {
	TREE_NONE,
	TREE_CALLER,
	TREE_CALLEE,
};

/* The first two need sums with callers. */
struct histogram_options {
	bool children;
	enum tree_order tree;
	bool inlined; /* functions count as frames */
	size_t lead_event; /* that the lines are ranked by first */
};

/* One event's part of a line. */
struct cell {
	struct u128 samples;
	struct u128 count;
	double squares; /* this and the next as in struct stack_sum */
	double variance;
	struct u128 children; /* of the samples that have the line anywhere in their stack */
	struct u128 children_samples;
	double called_variance; /* of the children that are not its own */
};

/* The part of one stack that a line's tree shows. */
struct stack_path {
	u32 sum; /* for stack_sums_at() */
	u32 len;
	size_t first; /* in the histogram's @steps */
};

struct line {
	const u32 *values; /* of the keys */
	struct cell *cells; /* as the summary's events */
	VEC(struct stack_path) stack_paths;
	bool out_of_line; /* somewhere, rather than inlined everywhere */
	u32 last_sum; /* plus one; keeps recursion from counting a sample twice */
};

struct histogram {
	const struct stack_sums *sums;
	const struct stack_sums_config *config; /* the sums' */
	const struct summary *summary; /* the sums' */
	struct histogram_options options;
	struct locations locations; /* kept only for trees */
	VEC(struct line) lines;
	struct id_table numbers; /* of the lines, by their keys' values */
	u32_vec steps; /* for trees: each stack's locations, in the tree's order */
};

/* Borrows finished sums. */
void histogram_init(struct histogram *hist, const struct stack_sums *sums,
		    const struct histogram_options *options);
void histogram_free(struct histogram *hist);

/* False if the event never ran, or if the line is of a CPU or PMU that did not count it. */
bool histogram_was_counted(const struct histogram *hist, const struct line *line, size_t event);
/* What a line is ranked by: its own count, or with its children's. */
struct u128 histogram_weight(const struct histogram *hist, const struct line *line, size_t event);

#endif
