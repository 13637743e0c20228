/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record/counter_file.h: the user's own counters, such as packets: files that hold a number.
 *
 * A window's growth must be of the same time as its samples. So a window ends only when the files
 * can be read, and one that has to end without that is marked with the property "counter_gap:NAME".
 * Windows with different properties are never merged, and --per leaves these out.
 */
#ifndef RECORD_COUNTER_FILE_H
#define RECORD_COUNTER_FILE_H

#include "base/error.h"
#include "base/units.h"
#include "profile/window.h"

#define COUNTER_PATIENCE_NS (2 * NS_PER_S)

struct counter_reading {
	bool taken;
	bool ends_line;
	u64 value;
};

/* Times are CLOCK_MONOTONIC. */
struct counter_file {
	char *name;
	const char *path;
	struct counter_reading last; /* that was believed */
	struct counter_reading doubted; /* lower than that, and perhaps half-written */
	bool was_growing;
	u64 growth; /* in the open window */

	int fault; /* why the latest attempt gave no reading: an errno, or 0 */
	u64 fault_since_ns;
	bool given_up; /* no window waits for it until something changes */
	bool in_gap; /* the open window is */
	u64 gaps_paid_ns; /* when its gaps so far will have been paid for */
};

typedef VEC(struct counter_file) counter_file_vec;

/*
 * Takes a first reading of each of @specs, "NAME=FILE", which it borrows. After an error the files
 * can still be used: one that was missing joins in once it is there.
 */
int counter_files_open(counter_file_vec *files, const name_vec *specs, struct error *err);
void counter_files_free(counter_file_vec *files);

/* Reads each. Returns 0 if a window may end now, or else how long to wait before the next try. */
u64 counter_files_read(counter_file_vec *files);
/* For a window that cannot go on: sleeps for a moment if a file is just being rewritten. */
void counter_files_read_last(counter_file_vec *files);
/* Tells of those that the last attempt could not read. */
void counter_files_warn(const counter_file_vec *files, struct warnings *warnings);
/* Adds to @window how much each has grown, and marks it. One that fell has started again from 0. */
void counter_files_end_window(counter_file_vec *files, struct dict *dict, struct window *window);

#endif
