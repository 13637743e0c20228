/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/window_writer.h: turns the recorder's intervals into the windows and marked spans of a
 * folder.
 */
#ifndef COLLECT_WINDOW_WRITER_H
#define COLLECT_WINDOW_WRITER_H

#include "collect/marker.h"
#include "record/recorder.h"
#include "folder/folder.h"

struct window_writer;

/* Borrows both. The sums in memory take about @max_bytes at most. */
struct window_writer *window_writer_new(struct folder *folder, struct marker *marker,
					size_t max_bytes);
/* Every interval will have a trace. Those that are kept for marks take @max_bytes more. */
void window_writer_keep_waits(struct window_writer *writer, size_t max_bytes);
/* Stores what is open. Takes NULL. */
void window_writer_free(struct window_writer *writer);

typedef void window_writer_watcher(void *context, const struct dict *dict,
				   const struct window *window);
/* Shows each window to @watcher once it is stored. */
void window_writer_watch(struct window_writer *writer, window_writer_watcher *watcher,
			 void *context);
/*
 * Shows each interval to @watcher once its slices are in memory, with the board's counters and with
 * levels if they were read. It may set marks, and must keep no ID.
 */
void window_writer_watch_intervals(struct window_writer *writer, window_writer_watcher *watcher,
				   void *context);

/* How long intervals should be, for a whole number of them to fill a window. */
u64 window_writer_interval_ns(u64 window_ns);
/* A recorder has just started. */
void window_writer_begin(struct window_writer *writer, u64 window_ns);
/* Copies an interval in, with @notes. */
void window_writer_add(struct window_writer *writer, const struct closed_window *interval,
		       const name_vec *notes);
/* Adds to a counter of the next interval. @name is borrowed. */
void window_writer_count(struct window_writer *writer, const char *name, u64 growth);
/* Stores the open window, however short. */
void window_writer_close_window(struct window_writer *writer);

/* Saves and syncs the latest slices, and sees to the next ones. Fails as marker_admit() does. */
int window_writer_mark(struct window_writer *writer, const struct mark *mark, struct error *err);
/*
 * Stores and syncs one more @window in @mark, which may have ended. The window needs a stream of its
 * own. It gains the properties of the mark and the boot's number, which adds to @dict.
 */
void window_writer_add_to_mark(struct window_writer *writer, const struct mark *mark,
			       struct dict *dict, const struct window *window);
/* Does a little of the folder's merging. Returns whether there is more to do. */
bool window_writer_tidy(struct window_writer *writer);

#endif
