/* SPDX-License-Identifier: GPL-2.0 */
/*
 * track/tracker.h: threads and mappings of code, over time.
 *
 * Changes come in order of time. Samples come later and in any order, so the tracker keeps what
 * held at each moment until it is told that no sample from then is left.
 */
#ifndef TRACK_TRACKER_H
#define TRACK_TRACKER_H

#include "base/vec.h"
#include "track/lineage.h"

#define COMM_BYTES 16
#define TRACKER_MAX_SPACE_BYTES (2 << 20) /* of one process's mappings */

struct thread {
	char comm[COMM_BYTES];
	char process[COMM_BYTES]; /* the main thread's name when this one got its own */
	u64 started_ns; /* when its process began to run this program; 0 if before the first scan */
	struct lineage *lineage; /* NULL if its process is not known */
};

struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 inode; /* 0 if there is no file */
	u64 since_ns;
	const char *path;
	u64 device; /* as from makedev() */
	bool is_data; /* private and writable, as well as executable */
	u32 image; /* see images_number(); starts as 0 */
};

struct tracker;

struct tracker *tracker_new(void);
void tracker_free(struct tracker *tracker);

void tracker_fork(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid, u32 parent_pid,
		  u32 parent_tid);
/* Leaves the process with one thread and no mappings. */
void tracker_exec(struct tracker *tracker, u64 time_ns, u32 pid, const char *comm);
/*
 * The same, for a process that was running already. Its parent comes first; 0 means that it has none.
 */
void tracker_add_running(struct tracker *tracker, u64 time_ns, u32 pid, const char *comm,
			 u32 parent_pid, bool has_called_exec);
void tracker_rename(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid, const char *comm);
/*
 * Copies @mapping, which hides whatever it overlaps from its @since_ns on. On PowerPC, the start of
 * anonymous memory behind a file's data counts as more of that file: see FIELDPROF_BSS_PLT_BYTES.
 */
void tracker_map(struct tracker *tracker, u32 pid, const struct mapping *mapping);
void tracker_exit(struct tracker *tracker, u64 time_ns, u32 tid);
/* Takes that back. The kernel tells of an exit as a thread execs a set-ID program, too. */
void tracker_revive(struct tracker *tracker, u32 tid);
/* Changes were lost: nothing that is known so far holds from @time_ns on. */
void tracker_doubt(struct tracker *tracker, u64 time_ns);

/* Follows a process, and all that it forks from now on. One that is unknown began at @time_ns. */
void tracker_follow(struct tracker *tracker, u64 time_ns, u32 pid);
/* These two go by what was known last, even if changes were lost since. */
bool tracker_knows(struct tracker *tracker, u32 pid);
bool tracker_follows(struct tracker *tracker, u32 pid, u64 time_ns);

/*
 * From the first call on, the processes that lack their command line are added to this list. The
 * caller takes them off.
 */
u32_vec *tracker_unread_commands(struct tracker *tracker);
/* The lineage of a process that is not known to have ended, or NULL. */
struct lineage *tracker_living(struct tracker *tracker, u32 pid);

/* Frees what only samples from before @time_ns could need. */
void tracker_forget(struct tracker *tracker, u64 time_ns);
/* The threads and address spaces that it holds. */
size_t tracker_size(const struct tracker *tracker);

/* These return what held at @time_ns, or NULL. */
const struct thread *tracker_thread(struct tracker *tracker, u32 pid, u32 tid, u64 time_ns);
struct mapping *tracker_mapping(struct tracker *tracker, u32 pid, u64 address, u64 time_ns);
/*
 * Lists up to @room of a process's mappings at @time_ns, each before any that it hides, and returns
 * how many. If it has more, the list has only those of files, and no newer one overlaps any of them.
 */
size_t tracker_mappings(struct tracker *tracker, u32 pid, u64 time_ns, struct mapping **list,
			size_t room, bool *is_complete);

#endif
