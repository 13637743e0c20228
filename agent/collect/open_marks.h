/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/open_marks.h: the marks whose time is not over. Each gets its own copy of its slices, in
 * two goes: what there is when it is set, and the rest when it ends.
 */
#ifndef COLLECT_OPEN_MARKS_H
#define COLLECT_OPEN_MARKS_H

#include "collect/marker.h"
#include "collect/wait_history.h"
#include "collect/window_buffer.h"
#include "folder/folder.h"

struct open_mark {
	struct mark mark; /* owns its text */
	struct appender *file;
	u64 start_ns;
	u64 next_slice; /* to be saved */
	u64 save_ns; /* the slices are saved again once they reach this time */
	u64 close_ns;
};

/* One with its three pointers set, and zeroed otherwise, is ready. */
struct open_marks {
	struct folder *folder;
	struct window_buffer *buffer;
	const struct wait_history *history;
	VEC(struct open_mark) list; /* the newest last */
};

/* Saves and syncs the slices that there are. */
void open_marks_add(struct open_marks *marks, const struct mark *mark);
/* Call it when there are new slices. */
void open_marks_advance(struct open_marks *marks);
/* See window_writer_add_to_mark(). */
void open_marks_attach(struct open_marks *marks, const struct mark *mark, struct dict *dict,
		       const struct window *window);
/* Ends them all, with the slices that there are. */
void open_marks_finish(struct open_marks *marks);

#endif
