/* SPDX-License-Identifier: GPL-2.0 */
/* collect/board_poller.h: the board's statistics and the collector's own cost, as a window's counters. */
#ifndef COLLECT_BOARD_POLLER_H
#define COLLECT_BOARD_POLLER_H

#include "board/statistics.h"
#include "profile/window.h"

struct pulse {
	const char *root;
	struct odometers odometers;
	u64 cpu_ns;
	u64 asleep_ns; /* since boot, at most */
	/* What the last pulse_add_growth() found. Some boards' clocks run on while they sleep. */
	bool suspended;
	u64 slept_ns;
};

/* Takes the first readings. @root is "" for this machine, and is borrowed. */
void pulse_start(struct pulse *pulse, const char *root);
/* Adds what has grown since the last call. */
void pulse_add_growth(struct pulse *pulse, struct dict *dict, struct window *window);
/* Adds a reading of each level. Sensors may be slow, so this is for now and then. */
void pulse_add_levels(const struct pulse *pulse, struct dict *dict, struct window *window);

#endif
