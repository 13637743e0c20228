/* SPDX-License-Identifier: GPL-2.0 */
/* support/tracking.h: short ways to tell a tracker things, and to ask it. */
#ifndef SUPPORT_TRACKING_H
#define SUPPORT_TRACKING_H

#include "track/tracker.h"

/* Maps 0x1000 bytes that have no file behind them. */
void map_page(struct tracker *tracker, u64 time_ns, u32 pid, u64 start, const char *path);
/* Likewise, from the start of a file that exists. */
void map_file(struct tracker *tracker, u32 pid, u64 start, const char *name);
/* It has no addresses, and its path lasts until the test ends. */
struct mapping mapping_of_file(const char *name);

/* "PROCESS/COMM" until the test ends, or NULL. */
const char *thread_at(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid);
const char *path_at(struct tracker *tracker, u64 time_ns, u32 pid, u64 address);

#endif
