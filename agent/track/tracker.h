/* SPDX-License-Identifier: GPL-2.0 */
/*
 * track/tracker.h: threads and mappings of code, over time.
 *
 * Changes come in order of time. Samples come later and in any order, so the tracker keeps what
 * held at each moment until it is told that no sample from then is left.
 */
#ifndef TRACK_TRACKER_H
#define TRACK_TRACKER_H

#include "base/types.h"

#define COMM_BYTES 16
#define TRACKER_EPOCHS 256
#define TRACKER_MAX_SPACE_BYTES (2 << 20) /* of one process's mappings */

struct thread {
	char comm[COMM_BYTES];
	char process[COMM_BYTES]; /* the main thread's name when this one got its own */
	u32 cookie; /* the caller's; starts as 0 */
};

struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 inode; /* 0 if there is no file */
	u64 since_ns;
	const char *path;
	u64 device; /* as from makedev() */
	u32 cookie; /* the caller's; starts as 0 */
	u32 image; /* see images_number(); starts as 0 */
};

/* From @from_ns up to, but not including, @until_ns. */
struct span {
	u64 from_ns;
	u64 until_ns;
};

/* Narrows @span by a change at @change_ns, and returns whether that is in force at @time_ns. */
static inline bool span_passed(struct span *span, u64 change_ns, u64 time_ns)
{
	if (change_ns <= time_ns)
		span->from_ns = MAX(span->from_ns, change_ns);
	else
		span->until_ns = MIN(span->until_ns, change_ns);
	return change_ns <= time_ns;
}

struct tracker;

struct tracker *tracker_new(void);
void tracker_free(struct tracker *tracker);

void tracker_fork(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid, u32 parent_pid,
		  u32 parent_tid);
/* Leaves the process with one thread and no mappings. */
void tracker_exec(struct tracker *tracker, u64 time_ns, u32 pid, const char *comm);
void tracker_rename(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid, const char *comm);
/*
 * Copies @mapping, which hides whatever it overlaps from its @since_ns on. Returns whether it
 * takes the place of other code from a file, or the process has so many that some were forgotten.
 */
bool tracker_map(struct tracker *tracker, u32 pid, const struct mapping *mapping);
void tracker_exit(struct tracker *tracker, u64 time_ns, u32 tid);
/* Changes were lost: nothing that is known so far holds from @time_ns on. */
void tracker_doubt(struct tracker *tracker, u64 time_ns);

/* Frees what only samples from before @time_ns could need. */
void tracker_forget(struct tracker *tracker, u64 time_ns);
/* Sets every cookie to 0 again. */
void tracker_clear_cookies(struct tracker *tracker);
/* The threads and address spaces that it holds. */
size_t tracker_size(const struct tracker *tracker);

/*
 * These return what held at @time_ns, or NULL, and narrow @span to a time in which the same
 * question has the same answer. That stays true while the process's epoch does not change.
 */
struct thread *tracker_thread(struct tracker *tracker, u32 pid, u32 tid, u64 time_ns,
			      struct span *span);
struct mapping *tracker_mapping(struct tracker *tracker, u32 pid, u64 address, u64 time_ns,
				struct span *span);

/* TRACKER_EPOCHS counters, which differ unless 0. A process's is the one at its ID, modulo that. */
const u32 *tracker_epochs(const struct tracker *tracker);

#endif
