/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/board_poller.h: the board's statistics and the collector's own cost, as a window's
 * counters.
 */
#ifndef COLLECT_BOARD_POLLER_H
#define COLLECT_BOARD_POLLER_H

#include "board/statistics.h"
#include "profile/window.h"

struct poller_count {
	const char *name;
	u64 growth;
};

/* A zeroed one is ready to be started, which it may be more than once. */
struct board_poller {
	struct polled_files files;
	struct board_counters counters;
	u64 owed[NR_BOARD_COUNTERS]; /* growth that belongs to intervals still to come */
	u64 cpu_ns;
	u64 asleep_ns; /* since boot, at most */
	/*
	 * What the last board_poller_add_growth() found. Some boards' clocks run on while they
	 * sleep.
	 */
	bool suspended;
	u64 slept_ns;
	VEC(struct poller_count) counts; /* that wait for the next board_poller_add_growth() */
};

/* Takes the first readings. @root is "" for this machine, and is borrowed. */
void board_poller_start(struct board_poller *poller, const char *root);
void board_poller_free(struct board_poller *poller);
/* Counts something that the collector did. @name is borrowed. */
void board_poller_count(struct board_poller *poller, const char *name, u64 growth);
/* Adds what has grown since the last call, or its share of that if it comes late. */
void board_poller_add_growth(struct board_poller *poller, struct dict *dict, struct window *window);
/* Adds a reading of each level. Sensors may be slow, so this is for now and then. */
void board_poller_add_levels(const struct board_poller *poller, struct dict *dict,
			     struct window *window);
/* Reads a level for one of the counters that it goes into. Returns false if it is none of those. */
bool board_level_read(const char *counter, const char *root, double *value);
/* Whether a board that knows everything would have this counter. */
bool board_counter_exists(const char *counter);

#endif
