/* SPDX-License-Identifier: GPL-2.0 */
/* profile/window.h: the sums of one span of time. IDs and strings are those of a struct dict. */
#ifndef PROFILE_WINDOW_H
#define PROFILE_WINDOW_H

#include "base/u128.h"
#include "profile/dict.h"

#define WINDOW_MAX_EVENTS 256
#define WINDOW_MAX_COUNTERS 4096
#define WINDOW_MAX_RANGES 4096
#define WINDOW_ANY_CPU U32_MAX
#define ROWS_MODEST_SUM 0x1p61

/* What threads are called once they have lost their names. */
#define OTHER_NAME "[other]"
/* The task, library and function of what was counted where it could not be sampled. */
#define UNSAMPLED_NAME "[unsampled]"

/* What a window's rows tell apart, besides event and stack. Recordings store these values. */
enum window_key {
	WINDOW_HAS_COMM = 1 << 0,
	WINDOW_HAS_PROCESS = 1 << 1,
	WINDOW_HAS_PID = 1 << 2,
	WINDOW_HAS_TID = 1 << 3,
	WINDOW_HAS_CPU = 1 << 4,
	WINDOW_HAS_CONTEXT = 1 << 5,
	WINDOW_HAS_ALL = (1 << 6) - 1, /* that every release has recorded; bit 6 is the codec's */
	WINDOW_HAS_ANCESTRY = 1 << 7,
	WINDOW_HAS_COMMAND = 1 << 8,
};

/* Recordings store these values. */
enum context {
	CONTEXT_USER,
	CONTEXT_KERNEL,
	CONTEXT_SOFTIRQ,
	CONTEXT_HARDIRQ,
	CONTEXT_IDLE,
	/* Of the event "blocked". */
	CONTEXT_SLEEP,
	CONTEXT_DORMANT, /* on whole CPUs, the sleep of a thread that does next to nothing else */
	CONTEXT_LOCK,
	CONTEXT_UNINTERRUPTIBLE,
	/* Of the event "runnable". */
	CONTEXT_PREEMPTED,
	CONTEXT_WOKEN,
	CONTEXTS
};

/* The names and meanings of two events in nanoseconds. Their rows have counts of their own. */
#define BLOCKED_NAME "blocked"
#define RUNNABLE_NAME "runnable"
#define WAITS_PMU_NAME "scheduler"

static inline bool context_is_wait(enum context context)
{
	return context >= CONTEXT_SLEEP;
}

static inline bool context_is_runnable(enum context context)
{
	return context >= CONTEXT_PREEMPTED;
}

/* One event on one PMU. */
struct window_event {
	u32 name; /* as the user wrote it */
	u32 meaning; /* equal for events whose counts may be added */
	u32 pmu;
	u32 core;
};

/* Samples taken are @recorded plus @lost. */
struct window_total {
	u32 event;
	u32 cpu;
	u64 recorded;
	u64 lost;
	u64 throttled;
	u64 count;
	u64 enabled_ns;
	u64 running_ns;
};

/* How much one of the user's own counters grew. */
struct window_counter {
	u32 name;
	u64 growth;
};

struct row_key {
	u64 period; /* 0 if the samples came with counts of their own */
	u32 task;
	union {
		u32 stack;
		u32 frame; /* of a leaf */
	};
	union {
		u32 cpu;
		u32 slice; /* until the collector has cut an interval into its slices */
	};
	u16 event;
	u8 context;
	bool estimated; /* its sums also stand for rows that thinning has dropped */
};

struct row {
	struct row_key key;
	u64 samples;
	u64 own_count; /* if key.period is 0 */
	double variance; /* of an estimated count, from thinning */
};

struct range {
	u64 first;
	u64 last;
};

/* Which windows of which run a block of sums stands for. */
struct window_id {
	u64 stream;
	VEC(struct range) ranges; /* ascending, and apart */
};

struct window {
	struct window_id id;
	u32 origin; /* a list of properties */
	u32 keys;
	u64 start_ns; /* CLOCK_BOOTTIME of the origin's boot; both are 0 if there is none */
	u64 end_ns;
	VEC(struct window_event) events;
	VEC(struct window_total) totals;
	VEC(struct window_counter) counters;
	struct id_table rows; /* by whole stacks; they add up to the totals */
	/* The samples that the estimated rows stand for, by their innermost frames. */
	struct id_table leaves;
	/* It owns these two, which are NULL unless they were recorded. */
	struct waits *waits;
	struct trace *trace;
};

/* Ties a boot's CLOCK_BOOTTIME to the calendar. */
struct anchor {
	u32 boot;
	u64 boottime_ns;
	s64 realtime_ns;
};

/* The index of the event with that meaning, or -1. */
int window_find_event(const struct window *window, const struct dict *dict, const char *meaning);
/* Whether the event with that index is "blocked" or "runnable". */
bool window_event_is_wait(const struct window *window, const struct dict *dict, u32 event);
/* The samples that its totals have recorded, which waits are not. */
u64 window_samples(const struct window *window, const struct dict *dict);

void window_init(struct window *window);
void window_free(struct window *window);

/* Makes an empty window the first of a new stream. */
void window_start_stream(struct window *window);
/* Frees its waits and its trace. */
void window_drop_detail(struct window *window);
/* Drops the sums, and makes this the next window of its stream. */
void window_advance(struct window *window);

/* Finds a total, or adds a zero one. Adding moves the others. */
struct window_total *window_total(struct window *window, u32 event, u32 cpu);
/* Sets each total's @recorded from the rows. */
void window_count_recorded(struct window *window);

void rows_init(struct id_table *rows);
/* The row with this key, which is added, with sums of 0, if need be. */
struct row *rows_entry(struct id_table *rows, const struct row_key *key);
/* Adds to the row with the same key. Returns false, and adds nothing, if a sum would wrap. */
bool rows_add(struct id_table *rows, const struct row *row);
/* The same, under the innermost frame of @row's stack. */
bool leaves_add(struct id_table *leaves, const struct dict *dict, const struct row *row);
/* Whether samples and own counts add up to less than ROWS_MODEST_SUM, so that none can wrap. */
bool rows_are_modest(const struct id_table *rows);
/* The same, for both of its tables. */
bool window_is_modest(const struct window *window);

static inline struct row *rows_at(const struct id_table *rows, u32 number)
{
	return id_table_at(rows, number);
}

static inline struct row *window_row(const struct window *window, u32 number)
{
	return rows_at(&window->rows, number);
}

static inline struct u128 row_count(const struct row *row)
{
	return row->key.period ? u128_product(row->samples, row->key.period) :
				 u128_from(row->own_count);
}

/* The variance for each unit of the count: about what each row that thinning kept is worth. */
static inline double row_grain(const struct row *row)
{
	return row->variance / MAX(u128_to_double(row_count(row)), 1);
}

/* Gives each sample once, by its innermost frame: the exact rows, and then the leaves. */
struct leaf_cursor {
	const struct window *window;
	const struct dict *dict;
	u32 next;
	const struct row *row;
	u32 frame;
};

bool leaf_cursor_next(struct leaf_cursor *cursor);

#define window_for_each_leaf(cursor, window, dict) \
	for (struct leaf_cursor cursor = { window, dict, .next = 0 }; leaf_cursor_next(&cursor);)

/* Whether it holds what each thread was doing at a mark, rather than a span of time. */
static inline bool window_is_snapshot(const struct window *window, const struct dict *dict)
{
	return dict_find_property(dict, window->origin, "threads") >= ID_FIRST_FREE;
}

/* Counters that follow threads are all enabled at once, on whichever PMU those run. */
static inline bool window_follows_threads(const struct window *window, const struct dict *dict)
{
	return dict_find_property(dict, window->origin, "whole_cpus") == ID_NONE;
}

#endif
