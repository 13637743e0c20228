/* SPDX-License-Identifier: GPL-2.0 */
/* query/time_coverage.h: the time that windows cover: in dates, or since boot if no clock was set. */
#ifndef QUERY_TIME_COVERAGE_H
#define QUERY_TIME_COVERAGE_H

#include "base/units.h"
#include "profile/window.h"

/*
 * A window's dates. They are not @known for an import, where they are 0, or if the board's clock
 * was never set, where they are what it read all the same.
 */
struct dates {
	bool known;
	s64 start_ns;
	s64 end_ns;
};

struct uptime {
	u32 boot; /* ID_NONE if there is no such time */
	u64 boot_number;
	u64 ns;
};

/* Starts out zeroed. */
struct coverage {
	struct dates dates;
	struct uptime first; /* these two are of the windows that have a boot and no date */
	bool is_traced; /* some window is */
	u64 longest_ns; /* of the windows */
	struct uptime last;
};

enum edge {
	EDGE_START,
	EDGE_END
};

void dates_widen(struct dates *all, const struct dates *dates);
/* The dates of @piece, which was cut from @whole, whose own are @dates. */
struct dates dates_of_piece(const struct window *piece, const struct window *whole,
			    struct dates dates);
static inline s64 dates_middle_ns(const struct dates *dates)
{
	return dates->start_ns / 2 + dates->end_ns / 2;
}

void coverage_add(struct coverage *coverage, const struct dict *dict, const struct window *window,
		  const struct dates *dates);
/* How many decimals of a second its edges deserve. */
int coverage_decimals(const struct coverage *coverage);
/* A date if it has any, or else a time since boot, or else NULL. */
const char *coverage_edge(const struct coverage *coverage, enum edge edge, int decimals,
			  char buffer[DATE_TEXT_BYTES]);
/* All of it, as in "DATE to DATE", to free(); or NULL. */
char *coverage_text(const struct coverage *coverage);

#endif
