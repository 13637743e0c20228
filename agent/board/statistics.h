/* SPDX-License-Identifier: GPL-2.0 */
/* board/statistics.h: how busy, hot and full the board is. @root holds proc/ and sys/. */
#ifndef BOARD_STATISTICS_H
#define BOARD_STATISTICS_H

#include "board/polled_files.h"

/* These count up from boot. */
enum board_counter {
	BOARD_COUNTER_BUSY_NS,
	BOARD_COUNTER_IOWAIT_NS,
	BOARD_COUNTER_IDLE_NS,
	BOARD_COUNTER_STALL_CPU_NS,
	BOARD_COUNTER_STALL_MEMORY_NS,
	BOARD_COUNTER_STALL_IO_NS,
	BOARD_COUNTER_PACKETS_IN,
	BOARD_COUNTER_PACKETS_OUT,
	BOARD_COUNTER_SUSPENDS,
	NR_BOARD_COUNTERS
};

struct board_counters {
	u64 value[NR_BOARD_COUNTERS];
	bool known[NR_BOARD_COUNTERS];
};

/* Reads them into @last, which starts zeroed. @growth knows those that both readings have. */
void board_counters_advance(struct board_counters *last, struct polled_files *files,
			    struct board_counters *growth);
/* How often the board has been suspended. Returns false if it cannot tell. */
bool board_suspends(struct polled_files *files, u64 *count);

/* Readings of something that goes up and down. There are none if the board cannot tell. */
struct level {
	u64 sum;
	u64 count;
};

/* One for each group of CPUs that shares a clock. */
struct level level_of_khz(const char *root);
/* Of the hottest thermal zone. */
struct level level_of_millikelvin(const char *root);
/* What programs could have, caches included. */
struct level level_of_free_kib(const char *root);
/* Of this process. */
struct level level_of_rss_kib(const char *root);
/* Of processes that were killed for lack of memory, since boot. */
struct level level_of_oom_kills(const char *root);

/* Both are 0 if the board cannot tell. What is free includes caches. */
void board_memory_kib(struct polled_files *files, u64 *total_kib, u64 *free_kib);
/* At least 1. */
u32 board_online_cpus(struct polled_files *files);
/* Those that have a CPU, the caller among them, and those that wait for one; or 0. */
u32 board_runnable_threads(struct polled_files *files);

#endif
