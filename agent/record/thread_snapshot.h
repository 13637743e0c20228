/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record/thread_snapshot.h: notes what every thread is doing, with its stack. It neither stops nor
 * wakes any. One that is on a CPU gets the stack of its nearest sample.
 */
#ifndef RECORD_THREAD_SNAPSHOT_H
#define RECORD_THREAD_SNAPSHOT_H

#include "record/recorder.h"

#define SNAPSHOT_MAX_STACKS 1024

struct snapshot_config {
	size_t max_bytes; /* of names and stacks in memory, which is more than they take when stored */
	/*
	 * Gets a window as in profile/thread_snapshot.h, and may add to @dict. Unless that @is_last,
	 * stacks still wait for tables, and a second one follows: from a later recorder_step(), or as
	 * the snapshot is ended.
	 */
	void (*take)(void *context, struct dict *dict, const struct window *window, bool is_last);
	void *context;
};

/* Ends an earlier snapshot, and hands over a new one. Context: between the recorder's steps. */
void thread_snapshot_take(struct recorder *recorder, const struct snapshot_config *config);
/* Waits no longer for tables. With @may_hurry it first makes a few. There need be no snapshot. */
void thread_snapshot_end(struct recorder *recorder, bool may_hurry);

/* These two are for a recorder that has a snapshot. The first takes the place of resolver_add(). */
size_t thread_snapshot_add_samples(struct recorder *recorder, int cpu, const void *records,
				   size_t len);
void thread_snapshot_step(struct recorder *recorder);

#endif
