/* SPDX-License-Identifier: GPL-2.0 */
/*
 * rate_hold.h: keeps one CPU's samples near the rate that the owner wants, while the owner cannot
 * run to change the period itself. Samples carry their period, so the profile stays unbiased.
 *
 * An owner that flushes each second sees any excess that would make this act, and takes over.
 */
#ifndef FIELDPROF_RATE_HOLD_H
#define FIELDPROF_RATE_HOLD_H

#include <linux/time64.h>

#include "fieldprof_netlink.h"

/* A burst may be over by now, so the period grows by this factor at most in one step. */
#define RATE_HOLD_MAX_STEP 16

/* Starts out zeroed, and is zeroed at each flush. */
struct rate_hold {
	u32 ahead_ns; /* by how much the samples have come too early, together */
};

/*
 * Takes the time in which @samples have come at @period, and returns the least period from now on.
 * That has been @least so far. The rate stays within a factor of 1.6 of @rate.
 *
 * Context: an overflow handler.
 */
static inline u32 rate_hold_judge(struct rate_hold *hold, u32 rate, u32 samples, u64 elapsed_ns,
				  u32 period, u32 least)
{
	const u64 due_ns = (u64)samples * ((u32)NSEC_PER_SEC / rate);
	const s64 ahead_ns = READ_ONCE(hold->ahead_ns) + due_ns / 8 * 5 - elapsed_ns;
	u32 step;

	WRITE_ONCE(hold->ahead_ns, clamp_t(s64, ahead_ns, 0, NSEC_PER_SEC));
	if (ahead_ns <= NSEC_PER_SEC)
		return elapsed_ns / 8 * 5 > due_ns ? least / 2 : least;

	/* The power of two that comes nearest: 11/16 is about the square root of a half. */
	for (step = 1; step < RATE_HOLD_MAX_STEP && elapsed_ns * step < due_ns / 16 * 11; step *= 2)
		;
	return min_t(u64, (u64)period * step, FIELDPROF_MAX_PERIOD);
}

#endif
