/* SPDX-License-Identifier: GPL-2.0 */
/* query/comparison.h: the lines of two sets of sums, paired by name, and how each has changed. */
#ifndef QUERY_COMPARISON_H
#define QUERY_COMPARISON_H

#include "query/noise.h"
#include "query/histogram.h"

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDES
};

enum measure_kind {
	MEASURE_SHARE, /* in percent */
	MEASURE_PER_SECOND,
	MEASURE_PER_UNIT, /* of the sums' counter */
	MEASURES
};

struct change {
	double values[SIDES]; /* NaN where there is none */
	bool significant;
};

struct compared_line {
	const u32 *values; /* of the keys; NULL for the total */
	struct u128 samples[SIDES];
	struct sampled sampled[SIDES];
	struct change changes[MEASURES];
	/* How far the deciding measure has risen, in percent of the old total. NaN if unknown. */
	double points;
	double least_points; /* the same, less what samples that have lost their names could explain */
};

/* An event that both sides have. */
struct compared_event {
	const struct event_sum *sums[SIDES];
	u32 indexes[SIDES]; /* of those, in their summaries */
	struct sampled wholes[SIDES];
	double grains[SIDES];
	double unplaced[SIDES]; /* the part of each whole that might belong to any line */
	struct compared_line total;
	VEC(struct compared_line) lines; /* the largest change first */
};

struct comparison {
	const struct stack_sums
		*both_sums; /* one for each side, with the same dictionary and keys */
	enum measure_kind deciding; /* per unit if there is a counter, and else the share */
	struct histogram histograms[SIDES];
	VEC(struct compared_event) events;
};

/* Fails if the sides have no sampled event in common. It is to be freed either way. */
int comparison_init(struct comparison *comparison, const struct stack_sums both_sums[SIDES],
		    struct error *err);
void comparison_free(struct comparison *comparison);

/* Fills in the changes and points of any @line, which is one of @nr_tests, from its samples. */
void comparison_judge(const struct comparison *comparison, const struct compared_event *event,
		      struct compared_line *line, size_t nr_tests);
/* Whether the deciding measure has risen by more than chance, and by more than @points. */
bool comparison_regressed(const struct comparison *comparison, const struct compared_line *line,
			  double points);

#endif
