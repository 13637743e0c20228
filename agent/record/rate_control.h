/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record/rate_control.h: holds a sampling rate by changing fixed periods.
 *
 * It goes by the counters' totals, not by the samples, so losses and throttling do not mislead it.
 */
#ifndef RECORD_RATE_CONTROL_H
#define RECORD_RATE_CONTROL_H

#include "source/source.h"

struct rate_control {
	u32 hz;
	bool coarse; /* takes only powers of two, so that a long window has few periods */
	u64 longest_period[FIELDPROF_MAX_EVENTS];
	total_vec before;
	u64 before_ns;
};

/*
 * Changes the period of each paced event whose busiest CPU has strayed from the rate since the
 * last call. Returns whether any had.
 */
bool rate_control_adjust(struct rate_control *control, struct source *source, event_vec *events,
			 const total_vec *totals, u64 time_ns);
void rate_control_free(struct rate_control *control);

#endif
