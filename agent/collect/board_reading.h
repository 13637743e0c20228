/* SPDX-License-Identifier: GPL-2.0 */
/* collect/board_reading.h: how the board fared in one interval, in the terms that triggers judge. */
#ifndef COLLECT_BOARD_READING_H
#define COLLECT_BOARD_READING_H

#include "board/oom_kills.h"
#include "profile/window.h"

/* What has a normal level, which differs from board to board. The first three tell of the CPUs. */
enum strain {
	STRAIN_LOAD, /* busy CPUs, without the collector's work */
	STRAIN_RUN_QUEUE, /* threads that wait, for each CPU, while all of those are busy */
	STRAIN_CPU_STALL, /* these three are shares of the time, from 0 to 1 */
	STRAIN_IO_STALL,
	STRAIN_MEMORY_STALL,
	NR_STRAINS
};

struct process_load {
	const char *name;
	bool by_cron;
	float cpus;
};

struct board_reading {
	const struct dict *dict;
	const struct window *interval;
	u64 end_ns; /* CLOCK_BOOTTIME */
	u32 date_s; /* CLOCK_REALTIME, which may be wrong and may wrap */
	float seconds;
	u32 nr_cpus;
	float strains[NR_STRAINS]; /* 0 where the board cannot tell */
	VEC(struct process_load) processes; /* a name may come twice, once with @by_cron */
	u64 starved_ns;
	u64 total_kib; /* 0 if the board cannot tell */
	u64 free_kib;
	struct oom_news oom;
};

/* Fills in all but @oom. It borrows from @dict and @interval. */
void board_reading_take(struct board_reading *reading, const struct dict *dict,
			const struct window *interval, struct polled_files *files);
void board_reading_free(struct board_reading *reading);
/* How much a counter grew in the interval, or NaN if that is not known. */
double board_reading_growth(const struct board_reading *reading, const char *counter);

#endif
