/* SPDX-License-Identifier: GPL-2.0 */
/* profile/waits.h: what a window keeps of its scheduling: the worst moments, and each thread's sums. */
#ifndef PROFILE_WAITS_H
#define PROFILE_WAITS_H

#include "profile/trace.h"

#define WAITS_MAX_MEANWHILE 32
#define WAITS_DELAY_BINS 1024
#define WAITS_NOTABLE_SLEEP_NS 1000000

/* How long a task had the CPU, and where it was sampled then. */
struct meanwhile {
	u32 task; /* ID_NONE while the CPU was idle */
	u32 stack; /* ID_NONE if it has no sample */
	u64 ns;
	bool blocked; /* within a run: its thread was in an uninterruptible wait, at @stack */
};

/*
 * One of the longest waits. With CONTEXT_USER it is one of the longest runs instead: the time from
 * getting a CPU until the next sleep or wait for a lock, with the preemptions and uninterruptible
 * waits in between. If a thread and start come twice, the longer one holds.
 */
struct long_wait {
	struct span span;
	VEC(struct meanwhile) meanwhile; /* on the span's CPU; time that is missing is not known */
};

struct thread_times {
	u32 task; /* the key */
	u64 running_ns;
	u64 runnable_ns;
	u64 blocked_ns;
	u64 longest_delay_ns;
};

/* How many of a thread's stays on a run queue were of about one length. */
struct delay_count {
	u32 task; /* these two are the key */
	u32 bin;
	u64 count;
};

struct waits {
	VEC(struct long_wait) longest;
	struct id_table threads;
	struct id_table delays;
};

struct waits *waits_new(void);
/* Takes NULL. */
void waits_free(struct waits *waits);
size_t waits_memory_bytes(const struct waits *waits);

/* Adds @from, whose tasks keep only the fields in @keys, an enum window_key. Drops nothing. */
void waits_add(struct waits *sum, const struct waits *from, struct dict_copier *copier, u32 keys);
/*
 * Of each kind of wait, keeps the @room longest, and the longest one of as many threads. Of sleeps
 * over WAITS_NOTABLE_SLEEP_NS, it also keeps the longest at as many stacks of threads, or regular
 * sleeps would leave no room for a rare one. A wait that is there twice stays once.
 */
void waits_keep_longest(struct waits *waits, u32 room);

/* A bin is at most a sixteenth as wide as its delays are long. Recordings store these values. */
static inline u32 delay_bin(u64 ns)
{
	u32 shift = ns < 32 ? 0 : 59 - __builtin_clzll(ns);

	return shift * 16 + (u32)(ns >> shift);
}

static inline u64 delay_bin_middle_ns(u32 bin)
{
	u32 shift = bin < 32 ? 0 : bin / 16 - 1;

	return ((u64)(bin - shift * 16) << shift) + (1ULL << shift) / 2;
}

#endif
