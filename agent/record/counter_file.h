/* SPDX-License-Identifier: GPL-2.0 */
/* record/counter_file.h: the user's own counters, such as packets: files that hold a number. */
#ifndef RECORD_COUNTER_FILE_H
#define RECORD_COUNTER_FILE_H

#include "base/error.h"
#include "profile/window.h"

struct counter_file {
	char *name;
	const char *path;
	u64 value;
	bool missed; /* the last reading, so that the growth since is not one window's */
};

typedef VEC(struct counter_file) counter_file_vec;

/*
 * Takes a first reading of each of @specs, "NAME=FILE", which it borrows. After an error the files
 * can still be used: one that was missing joins in once it is there.
 */
int counter_files_open(counter_file_vec *files, const name_vec *specs, struct error *err);
void counter_files_free(counter_file_vec *files);
/* Adds to @window how much each has grown. One that has fallen has started again from 0. */
void counter_files_read(counter_file_vec *files, struct dict *dict, struct window *window,
			struct warnings *warnings);

#endif
