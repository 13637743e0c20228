/* SPDX-License-Identifier: GPL-2.0 */
/* query/thinning.h: what saving space has cost one event's selected samples, and how to say so. */
#ifndef QUERY_THINNING_H
#define QUERY_THINNING_H

#include "base/error.h"
#include "profile/window.h"

/* Of a set of rows, some of which are estimates. */
struct estimation {
	double variance; /* of their counts, added up */
	double grain; /* the most that one row's luck was worth */
	double estimated_count;
	bool is_partial; /* a filter has left out estimates, so that even the total is one */
};

/* Starts zeroed. */
struct thinning {
	struct estimation own; /* counts by innermost frame */
	struct estimation stacks;
	struct u128
		stacks_count; /* is the event's count, unless a filter has cut through estimates */
	double unnamed_count; /* of threads that have lost their names */
	double unsampled_count;
	double hidden_count; /* not selected, but might have been with the names that it has lost */
	double cut_count; /* of stacks with a FRAME_OTHER for their callers */
};

void estimation_add(struct estimation *estimation, const struct row *row);
/* For a row that is not selected, and may have displaced one that would have been. */
void estimation_pass_over(struct estimation *estimation, const struct row *row);

/*
 * By how many points, 19 times in 20, thinning has moved at most a share of @whole that has @count
 * and @variance.
 */
double estimation_margin(const struct estimation *estimation, double count, double variance,
			 double whole);

/*
 * Only what bears on a view, which may show @callers and @threads. @wait names the event if it is
 * one of waiting, and is otherwise NULL.
 */
void thinning_warn(const struct thinning *thinning, double whole, const char *wait, bool callers,
		   bool threads, struct warnings *warnings);

#endif
