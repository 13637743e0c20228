/* SPDX-License-Identifier: GPL-2.0 */
/* query/query.h: reads recordings, selects their windows and rows, and adds those up. */
#ifndef QUERY_QUERY_H
#define QUERY_QUERY_H

#include "event/catalog.h"
#include "query/selection_reader.h"
#include "query/stack_sums.h"

/* These keep a tiny step from taking all memory. */
#define QUERY_MAX_STEPS 100000
#define QUERY_MAX_STEP_GROUPS 1000000

/* Starts out zeroed. */
struct query {
	/* What the user has asked for. */
	name_vec paths;
	name_vec sysroots;
	name_vec catalog_paths;
	const char *kernel;
	struct selection selection;
	bool across_builds; /* see symbolizer_match_builds() */

	/* The caller sets these before the first reading. */
	struct catalog catalog;
	void (*show_progress)(const char *job, double done);
	void (*after_reading)(struct query *query);

	/* Between query_begin() and query_end(). */
	struct dict dict;
	struct symbolizer *symbolizer;
	struct warnings warnings;
};

void query_begin(struct query *query);
/* Adds warnings about the files that names were missed for. */
void query_end(struct query *query);
void query_free(struct query *query);

struct window_request {
	const name_vec *paths;
	struct selection *selection;
	window_taker *preview; /* sees every window before any is taken; may be NULL */
	window_taker *take;
	void *context;
	bool only_traced; /* those of marks too; fails with -ENODATA if there is none at all */
	bool uncut; /* windows come whole, even where they could be cut */
	bool only_ends; /* see struct reader_options */
	bool skips_trace; /* likewise, unless windows are to be cut */
	/*
	 * If not 0, windows are cut at its multiples too: of the date, or else of the time since
	 * boot.
	 */
	u64 step_ns;
	bool by_marks; /* takes only marks if there are any, and what they share once for each text */
	struct summary *summary; /* is given the incidents; may be NULL */
};

/*
 * Hands over the selected windows, with all of their rows. One that has a whole trace is cut to the
 * selected time, and loses its waits. Fails with -E2BIG if that makes more than QUERY_MAX_STEPS pieces for steps.
 */
int query_read(struct query *query, const struct window_request *request, struct error *err);

/* Of @config, the query supplies the dictionary, the symbolizer and the warnings. */
void query_init_sums(struct query *query, struct stack_sums *sums, struct stack_sums_config config,
		     const struct selection *selection);
/* Adds the selected rows of the recordings at @paths to @sums, and finishes those. */
int query_add_up(struct query *query, struct stack_sums *sums, const name_vec *paths,
		 struct selection *selection, struct error *err);

/* Prints the result of a command. It may add no frame or stack to the dictionary. */
typedef int sums_viewer(void *context, const struct stack_sums *sums, struct error *err);

/* Adds up the query's own paths and selection, and shows the sums to @view. */
int query_view(struct query *query, struct stack_sums_config config, sums_viewer *view,
	       void *context, struct error *err);

#endif
