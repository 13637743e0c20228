/* SPDX-License-Identifier: GPL-2.0 */
/*
 * support/simulated_board.h: a board whose work is made of recorded loads, second by second, under
 * the eyes of the collector's triggers. Their folder is the test's own.
 */
#ifndef SUPPORT_SIMULATED_BOARD_H
#define SUPPORT_SIMULATED_BOARD_H

#include "collect/triggers.h"

#define MINUTE_S 60
#define HOUR_S 3600
#define DAY_S 86400
#define SIMULATED_KIB (512 << 10)
#define MAX_WORKS 12

/* What one process does. */
struct work {
	const char *name; /* NULL if no process is to blame */
	const char *series; /* of recorded_loads.txt; NULL for a steady one of the next three */
	double cpus;
	double io_stall;
	double memory_stall;
	double gain; /* of a series; 0 for 1 */
	bool by_cron;
	bool by_day; /* it swells from nothing at midnight to its full size at noon */
	/* It runs for @length_s from @start_s on, or always if that is 0; and again after @every_s. */
	double start_s;
	double length_s;
	u32 every_s;
	u32 jitter_s; /* each run begins up to so much later */
	bool from_boot; /* @start_s counts from each boot, not from the first midnight */

	const struct series *recorded;
	u32 place;
	double next_s;
};

struct simulated_mark {
	double time_s;
	char *text;
};

struct simulated_board {
	u32 nr_cpus;
	bool has_psi;
	struct work works[MAX_WORKS];
	u32 nr_works;
	/* For the next reading. The last two are then cleared. */
	u64 free_kib;
	u64 starved_ns;
	struct oom_news oom;

	struct trigger_plan plan;
	struct triggers *triggers;
	struct board_reading reading;
	double now_s;
	double boot_s;
	VEC(struct simulated_mark) marks;
	u32 held_back;
};

/* Starts the collector, on a board that has been up for a day. */
void simulated_board_init(struct simulated_board *board, u32 nr_cpus, bool has_psi);
void simulated_board_free(struct simulated_board *board);
struct work *simulated_board_add(struct simulated_board *board, struct work work);
void simulated_board_reboot(struct simulated_board *board);
void simulated_board_run(struct simulated_board *board, double seconds);

#endif
