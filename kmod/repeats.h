/* SPDX-License-Identifier: GPL-2.0 */
/*
 * repeats.h: counts a sample in an equal one that is still in the ring. That spares the clock, the
 * record and all that the agent would do with it.
 *
 * A repeat goes by the time of the first, so its addresses must still mean the same. A thread that
 * has its memory to itself cannot run newly mapped code without taking a page fault.
 *
 * Context: an overflow handler that has interrupted user code, and has claimed the ring.
 */
#ifndef FIELDPROF_REPEATS_H
#define FIELDPROF_REPEATS_H

#include <linux/mm_types.h>
#include <linux/sched.h>

#include "fieldprof_record.h"
#include "ring.h"

#define REPEATS_BITS 8
/* Spreads the addresses of a loop, which are four bytes apart, most evenly. */
#define REPEATS_MULTIPLIER (0x9e3779b1U / 4 | 1)

/* Samples that follow each other, and have all this in common. */
struct run {
	u64 number;
	u64 comm[2];
	unsigned long faults;
	pid_t tid;
	u32 period;
	u32 edition;
};

struct repeats {
	struct run run;
	struct first_sample {
		u64 place;
		u64 run;
		struct fieldprof_sample *sample;
	} firsts[1 << REPEATS_BITS];
};

/* Whether a sample of the current task may be a repeat, or have any. */
static __always_inline bool repeats_admit(struct repeats *repeats, const struct ring *ring,
					  u32 period)
{
	const struct task_struct *task = current;
	struct run *run = &repeats->run;
	unsigned long faults = task->min_flt + task->maj_flt;
	u32 edition = ring_edition(ring);
	u64 comm[2];

	if (unlikely(atomic_read(&task->mm->mm_users) != 1))
		return false;
	memcpy(comm, task->comm, sizeof(comm));
	if (unlikely(faults != run->faults || task->pid != run->tid || period != run->period ||
		     edition != run->edition || comm[0] != run->comm[0] || comm[1] != run->comm[1]))
		*run = (struct run){
			.number = run->number + 1,
			.comm = { comm[0], comm[1] },
			.faults = faults,
			.tid = task->pid,
			.period = period,
			.edition = edition,
		};
	return true;
}

/* @place stands for a sample's address and callers. */
static __always_inline struct first_sample *repeats_slot(struct repeats *repeats, u64 place)
{
	return &repeats->firsts[(u32)place * REPEATS_MULTIPLIER >> (32 - REPEATS_BITS)];
}

/* The record of this run that was taken at @place, or NULL. */
static __always_inline struct fieldprof_sample *repeats_find(struct repeats *repeats, u64 place)
{
	const struct first_sample *first = repeats_slot(repeats, place);

	return first->place == place && first->run == repeats->run.number ? first->sample : NULL;
}

/* The caller must commit @sample where it is. */
static __always_inline void repeats_note(struct repeats *repeats, u64 place,
					 struct fieldprof_sample *sample)
{
	*repeats_slot(repeats, place) = (struct first_sample){ place, repeats->run.number, sample };
}

#endif
