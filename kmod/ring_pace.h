/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ring_pace.h: makes a ring last for FIELDPROF_LASTING_S while its reader cannot run.
 *
 * From when the reader falls behind, the ring may fill at an even pace. While it is fuller than that
 * allows, samples give up their callers. So all of them fit, and whole stacks are spread over all of
 * that time. While it is just within that, copies of stacks are small, and told by their changes.
 */
#ifndef FIELDPROF_RING_PACE_H
#define FIELDPROF_RING_PACE_H

#include "ring.h"

/*
 * For a ring that @lags: takes the @size of the finished record that is about to be committed, and
 * returns its new size. Sets *@lost_prefix if later samples must not refer to its frames.
 *
 * Context: an overflow handler, with the ring claimed.
 */
u32 ring_pace_sample(struct ring *ring, u32 size, bool *lost_prefix);

#endif
