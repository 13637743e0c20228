/* SPDX-License-Identifier: GPL-2.0 */
/* report/tally.h: adds windows up into one line for each combination of the sort keys. */
#ifndef REPORT_TALLY_H
#define REPORT_TALLY_H

#include "report/summary.h"

/* One event's part of a line. */
struct cell {
	struct u128 samples;
	struct u128 count;
	struct u128 children; /* of the samples that have the line anywhere in their stack */
	struct u128 children_samples;
};

struct line {
	const u32 *values; /* of the keys */
	VEC(struct cell) cells; /* as the summary's events, once the tally is finished */
	u64 last_row; /* keeps recursion from counting a sample twice */
};

/* All that it points to must outlive the tally. */
struct tally_config {
	struct dict *dict;
	struct namer *namer;
	const key_vec *keys;
	const struct selection *selection;
	struct warnings *warnings;
	const char *per_counter; /* takes only the windows that have it; may be NULL */
	bool children;
	bool per_pmu;
};

struct tally {
	struct tally_config config;
	struct summary summary;
	VEC(struct line) lines;
	struct table numbers; /* of the lines, by their keys' values */
	u32 *values;
	u64 nr_rows;
	bool lacked_counter;
};

void tally_init(struct tally *tally, const struct tally_config *config);
void tally_free(struct tally *tally);

void tally_add(struct tally *tally, const struct window *window, const struct dates *dates);
/*
 * Sorts the lines, the largest in the first event first. Nothing may be added afterwards.
 * Fails if every selected window lacked the counter.
 */
int tally_finish(struct tally *tally, struct error *err);

/* False if the event never ran, or if the line is of a CPU or PMU that did not count it. */
bool tally_was_counted(const struct tally *tally, const struct line *line, size_t event);
/* What a line is ranked by: its own count, or with its children's. */
struct u128 tally_weight(const struct tally *tally, const struct line *line, size_t event);

#endif
