/* SPDX-License-Identifier: GPL-2.0 */
/* support/load.h: a made-up collector, whose clock is its count of minutes, and its books. */
#ifndef SUPPORT_LOAD_H
#define SUPPORT_LOAD_H

#include "folder/folder.h"

#define LOAD_MAX_DAYS 366
#define LOAD_DAY_MINUTES 1440
#define LOAD_FUNCTIONS 256
#define LOAD_SLICES 600 /* of a minute */

struct day_book {
	u64 samples;
	u64 count;
	u64 lost;
	u64 busy_ns; /* a counter */
	u64 slices;
};

/* Counts by innermost frame. */
struct day_functions {
	u64 counts[LOAD_FUNCTIONS];
};

struct load {
	struct folder_options options;
	struct folder *folder;
	struct dict dict;
	struct window window;
	const char *firmware;
	u32 rows; /* drawn for each window */
	u32 minute; /* since the first boot, which was at midnight */
	u32 boot_minute;
	u32 boots;
	bool marks_are_automatic;
	struct day_book days[LOAD_MAX_DAYS];
	struct day_functions functions[LOAD_MAX_DAYS];
};

/* Sets the options, which the caller may change before load_boot(). */
void load_init(struct load *load, const char *path, u64 quota_bytes);
/* Opens the folder in a new boot, whose clock says 1970 until load_set_clock(). */
void load_boot(struct load *load);
void load_set_clock(struct load *load);
void load_stop(struct load *load);
/* Stores each minute, tidies, and enters it in the books. */
void load_run(struct load *load, u32 minutes);
/* Marks the first @slices of the coming minute, with one sample in each. */
void load_mark(struct load *load, const char *text, u32 slices);

struct holdings {
	struct day_book days[LOAD_MAX_DAYS];
	struct day_functions functions[LOAD_MAX_DAYS];
	struct day_book all;
	u64 windows;
	u64 marked_windows;
	u64 thinned_samples; /* in rows that are estimates */
	u64 damaged_samples;
	u64 dropped_windows;
	u64 dropped_samples;
	u32 minutes[LOAD_MAX_DAYS]; /* windows that are still a minute long */
};

/* Reads a folder back. What it returns lasts until the next call. */
const struct holdings *load_read(const char *path);
/* Asserts that the folder has each day's totals exactly, and its functions to within a point. */
const struct holdings *load_check(const struct load *load, const char *path);

/* As du counts. */
u64 folder_disk_bytes(const char *path);
/* How many names end so. */
u32 folder_count(const char *path, const char *ending);
/* Copies what is new or has grown, and deletes nothing, as rsync does. */
void folder_copy(const char *from, const char *to);

#endif
