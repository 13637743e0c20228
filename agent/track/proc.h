/* SPDX-License-Identifier: GPL-2.0 */
/* track/proc.h: what /proc says of the processes that are running now. */
#ifndef TRACK_PROC_H
#define TRACK_PROC_H

#include "base/vec.h"
#include "track/tracker.h"

/* Appends a process's threads. Returns false if there is no such process. */
bool proc_threads(u32 pid, u32_vec *tids);
/* Whether a process or thread exists and has not ended. */
bool proc_is_running(u32 id);

struct proc_stat {
	char name[COMM_BYTES];
	u32 parent_pid; /* 0 if it has none in our PID namespace */
	bool has_called_exec;
	u64 started_ns; /* CLOCK_BOOTTIME, rounded down */
};

/* Returns false if there is no such process. */
bool proc_stat(u32 pid, struct proc_stat *stat);
/* Reads the start of a command line, in which a zero follows each argument. Returns its bytes. */
size_t proc_command(u32 pid, char *text, size_t room);

struct proc_identity {
	u32 own_pid; /* as it sees it, in its PID namespace */
	u32 uid; /* that owns the files it makes */
	u64 started_ns; /* CLOCK_BOOTTIME */
};

/* Returns false if there is no such process. */
bool proc_identify(u32 pid, struct proc_identity *identity);

/*
 * Tells @tracker of every process. @gap_ns is the time from which news was lost, or 0 at the
 * start. A process that still runs the program that it ran then is taken to have done so since;
 * of any other, the time between stays unknown.
 */
void proc_scan(struct tracker *tracker, u64 gap_ns);
/* Tells it only of one process and its ancestors, and not of their threads and mappings. */
void proc_scan_lineage(struct tracker *tracker, u32 pid);
/*
 * Reads the command lines that @tracker lacks, and returns whether there were any. Those are to be
 * trusted only once it has had all news up to now, as a process may have called exec meanwhile.
 */
bool proc_read_commands(struct tracker *tracker);

#endif
