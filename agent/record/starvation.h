/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record/starvation.h: measures the time for which this process had work and could not run.
 *
 * Small kernels keep no account of that, so it goes by the clock. Its time is cut into stretches,
 * and one counts if it lasts far longer than its work and its sleep explain.
 */
#ifndef RECORD_STARVATION_H
#define RECORD_STARVATION_H

#include "base/units.h"
#include "board/polled_files.h"

#define STARVED_COUNTER "collector:starved_ns"

/* Among ordinary tasks, however many, one that mostly sleeps gets a CPU well within this. */
#define STARVED_AFTER_NS NS_PER_S
/* For a stretch that may wait for the flash. */
#define STARVED_STORING_AFTER_NS (5 * NS_PER_S)

/* Times are CLOCK_MONOTONIC. */
struct starvation {
	struct polled_files files;
	u64 due_ns; /* from when the present stretch has had work */
	u64 patience_ns;
	u64 starved_ns;
	/* As of the last starvation_take(). */
	u64 cpu_ns;
	u64 suspends;
};

/* @root holds sys/, and is borrowed. */
void starvation_init(struct starvation *starvation, const char *root, u64 now_ns);
/* Also of a zeroed one. */
void starvation_free(struct starvation *starvation);
/* Ends a stretch. The next may sleep until @until_ns, and counts if it runs @patience_ns over. */
void starvation_note(struct starvation *starvation, u64 now_ns, u64 until_ns, u64 patience_ns);
/*
 * Gives the time since the last call. Returns false, with none, if the board was suspended
 * meanwhile: on some, the clock runs on.
 */
bool starvation_take(struct starvation *starvation, u64 *starved_ns);

#endif
