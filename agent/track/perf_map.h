/* SPDX-License-Identifier: GPL-2.0 */
/* track/perf_map.h: the functions in one perf-PID.map, which may grow, and is not to be trusted. */
#ifndef TRACK_PERF_MAP_H
#define TRACK_PERF_MAP_H

#include "base/vec.h"

#define PERF_MAP_MAX_NAME 1024 /* bytes that are kept of one */

struct perf_map_entry {
	u64 start;
	u64 end;
	u64 furthest_end; /* of this entry and all before it, if they are sorted */
	u32 name; /* an offset in the names, so the later line has the greater */
};

/* A zeroed one is empty, and has read nothing. */
struct perf_map {
	VEC(struct perf_map_entry) entries;
	size_t nr_sorted;
	VEC(char) names;
	u64 position; /* in the file */
	bool skipping; /* the rest of a line */
};

/*
 * Reads the whole lines between its position and @file_bytes. It drops the older ones rather
 * than grow past @max_bytes, which cannot make a name wrong, since later lines override them.
 */
void perf_map_read(struct perf_map *map, int fd, u64 file_bytes, size_t max_bytes);
/* Frees the entries, and keeps the position. */
void perf_map_drop(struct perf_map *map);
size_t perf_map_bytes(const struct perf_map *map);

/*
 * The name on the last line that covers @address, until the next read. NULL if there is none, or
 * if a line that covers it also spans thousands of others.
 */
const char *perf_map_find(const struct perf_map *map, u64 address);

#endif
