/* SPDX-License-Identifier: GPL-2.0 */
/* profile/trace.h: each sample of a window, and what each thread did, with times as the window's. */
#ifndef PROFILE_TRACE_H
#define PROFILE_TRACE_H

#include "profile/copy.h"

struct timed_sample {
	u64 time_ns;
	u64 own_count; /* if key.period is 0 */
	struct row_key key;
};

/* Recordings store these values. */
enum span_flag {
	SPAN_GOES_ON =
		1 << 0, /* past its end here; a later window has it again, with the same start */
	SPAN_BEGAN_EARLIER = 1 << 1, /* at a time that is not known; its start is the recording's */
	SPAN_OUTSIDE = 1 << 2, /* a task that was not recorded had the CPU */
};

/*
 * A stretch of one thread's time. Its context is CONTEXT_USER if it had the CPU, whatever code it
 * ran, and otherwise that of a wait. Where no span has a CPU, that was idle.
 */
struct span {
	u64 start_ns; /* the true one, which may lie before the window's */
	u64 end_ns;
	u32 task;
	u32 stack; /* at which a waiting thread stopped; ID_NONE if stacks were not taken */
	u32 waker; /* the task or interrupt that ended a block; ID_NONE unless that is known */
	u16 cpu; /* for a wait, where the thread ran next or, until that is known, last */
	u8 context;
	u8 flags;
};

struct trace {
	VEC(struct timed_sample) samples; /* by time */
	VEC(struct span) spans; /* each thread's are in order, and so are those that have one CPU */
	u64 dropped; /* samples and spans that found no room; the window's rows have them */
};

/* Takes NULL. */
void trace_free(struct trace *trace);
size_t trace_memory_bytes(const struct trace *trace);
/* Frees its samples and spans, and counts them as dropped. Returns whether it had any. */
bool trace_drop_all(struct trace *trace);
struct trace *trace_copy(const struct trace *from, struct dict_copier *copier);
/* A new one with what @from has in [@start_ns, @end_ns). Spans keep their starts. */
struct trace *trace_clip(const struct trace *from, u64 start_ns, u64 end_ns);

/*
 * Adds its samples to @window's rows, and its waits from the window's start on, if the window has
 * their events. Keeps CPUs apart if the window does.
 */
void trace_add_rows(const struct trace *trace, struct window *window, const struct dict *dict);

static inline u64 span_ns_from(const struct span *span, u64 start_ns)
{
	return span->end_ns - MIN(MAX(span->start_ns, start_ns), span->end_ns);
}

#endif
