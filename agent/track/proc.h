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

#endif
