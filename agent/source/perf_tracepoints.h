/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_tracepoints.h: what the scheduler's tracepoints add to perf's switch events. */
#ifndef SOURCE_PERF_TRACEPOINTS_H
#define SOURCE_PERF_TRACEPOINTS_H

#include "fieldprof_record.h"
#include "source/perf_set.h"

enum sched_tracepoint {
	TRACEPOINT_WAKING,
	TRACEPOINT_WAKEUP_NEW,
	TRACEPOINT_SWITCH,
	NR_TRACEPOINTS
};

/* How this kernel lays out their data. An ID is 0 if that tracepoint cannot be used. */
struct perf_tracepoints {
	struct tracepoint_format {
		u16 id;
		u16 offset; /* of the one field that matters */
		u16 bytes;
	} formats[NR_TRACEPOINTS];
};

/* Either a wake-up, or the state of the task that is about to leave the CPU. */
struct sched_news {
	u32 woken_tid; /* in the initial PID namespace, or 0 */
	enum fieldprof_context context; /* of the waker */
	enum fieldprof_thread_state state;
};

/* Looks in tracefs, if that is mounted below @root. Returns whether it has found the wake-ups. */
bool perf_tracepoints_find(struct perf_tracepoints *tracepoints, const char *root);
/*
 * Appends their descriptors to a whole CPU's @lane, which was opened with @like. Their samples end
 * with PERF_SAMPLE_RAW. Returns whether it has opened the wake-ups.
 */
bool perf_tracepoints_open(const struct perf_tracepoints *tracepoints,
			   const struct perf_event_attr *like, struct perf_lane *lane);
/* Returns false if @raw is of none of them. */
bool perf_tracepoints_parse(const struct perf_tracepoints *tracepoints, const u8 *raw, size_t bytes,
			    struct sched_news *news);

#endif
