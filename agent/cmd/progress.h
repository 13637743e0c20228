/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/progress.h: a line that says how far a long job has got. */
#ifndef CMD_PROGRESS_H
#define CMD_PROGRESS_H

#include "base/types.h"

/* Zeroed, it has not begun. */
struct progress {
	u64 due_ns;
	bool shown;
};

/* Shows nothing for the first moments, or unless standard error is a terminal. */
void progress_show(struct progress *progress, const char *job, double done);
void progress_clear(struct progress *progress);

#endif
