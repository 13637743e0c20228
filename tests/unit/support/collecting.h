/* SPDX-License-Identifier: GPL-2.0 */
/* support/collecting.h: feeds a window writer with made-up seconds, and adds up what is stored. */
#ifndef SUPPORT_COLLECTING_H
#define SUPPORT_COLLECTING_H

#include "collect/window_writer.h"
#include "format/reader.h"

#define COLLECTING_FUNCTIONS 8
#define COLLECTING_PERIOD 1000

/* It must not move. */
struct collecting {
	struct folder *folder;
	struct marker marker;
	struct window_writer *writer;
	struct dict dict;
	u64 now_ns;
	u32 slice_samples; /* each with a random stack, in the task "even" or "odd" by turns */
	u64 starved_ns; /* for the next second's counter */
	const char *note; /* likewise */
};

/* Into "folder", in windows of a minute, from the start of the boot. */
void collecting_start(struct collecting *run, u32 slice_samples);
void collecting_run(struct collecting *run, u32 seconds);
void collecting_mark(struct collecting *run, const char *text, enum mark_kind kind);
/* Stores a snapshot of as many threads that wait for a lock, sleep, and are dormant. */
void collecting_snapshot(struct collecting *run, const struct mark *mark, u32 nr_each);
void collecting_stop(struct collecting *run);

struct tally {
	u64 windows;
	u64 slices;
	u64 samples; /* by the rows, and the same by the totals */
	u64 frames; /* a counter that grows by 50 a second */
	u64 start_ns;
	u64 end_ns;
	u64 estimated_samples;
	u64 by_function[COLLECTING_FUNCTIONS]; /* the outermost */
	u64 by_context[CONTEXTS];
	bool is_dated;
	const char *notes;
};

/* @paths has spaces between them. There must be no warning. */
struct tally tally_of(const char *paths, struct reader_options options);

#endif
