/* SPDX-License-Identifier: GPL-2.0 */
/* board/statistics.h: how busy, hot and full the board is. @root holds proc/ and sys/. */
#ifndef BOARD_STATISTICS_H
#define BOARD_STATISTICS_H

#include "base/types.h"

/* These count up from boot. */
enum odometer {
	ODOMETER_BUSY_NS,
	ODOMETER_IOWAIT_NS,
	ODOMETER_IDLE_NS,
	ODOMETER_STALL_CPU_NS,
	ODOMETER_STALL_MEMORY_NS,
	ODOMETER_STALL_IO_NS,
	ODOMETER_PACKETS_IN,
	ODOMETER_PACKETS_OUT,
	ODOMETER_SUSPENDS,
	ODOMETERS
};

struct odometers {
	u64 value[ODOMETERS];
	bool known[ODOMETERS];
};

/* Reads them into @last, which starts zeroed. @growth knows those that both readings have. */
void odometers_advance(struct odometers *last, const char *root, struct odometers *growth);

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

#endif
