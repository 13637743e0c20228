/* SPDX-License-Identifier: GPL-2.0 */
/* collect/window_writer.h: turns the recorder's beats into the windows and marked spans of a folder. */
#ifndef COLLECT_WINDOW_WRITER_H
#define COLLECT_WINDOW_WRITER_H

#include "collect/marker.h"
#include "record/recorder.h"
#include "folder/folder.h"

struct journal;

/* Borrows both. The sums in memory take about @max_bytes at most. */
struct journal *journal_new(struct folder *folder, struct marker *marker, size_t max_bytes);
/* Stores what is open. Takes NULL. */
void journal_free(struct journal *journal);

typedef void journal_watcher(void *context, const struct dict *dict, const struct window *window);
/* Shows each window to @watcher once it is stored. */
void journal_watch(struct journal *journal, journal_watcher *watcher, void *context);

/* How long beats should be, for a whole number of them to fill a window. */
u64 journal_beat_ns(u64 window_ns);
/* A recorder has just started. */
void journal_begin(struct journal *journal, u64 window_ns);
/* Copies a beat in, with @notes. */
void journal_add(struct journal *journal, const struct closed_window *beat, const name_vec *notes);
/* Stores the open window, however short. */
void journal_close_window(struct journal *journal);

/* Saves the latest slices, and sees to the next ones. Fails as marker_set() does. */
int journal_mark(struct journal *journal, const char *text, struct error *err);
/* Does a little of the folder's merging. Returns whether there is more to do. */
bool journal_tidy(struct journal *journal);

#endif
