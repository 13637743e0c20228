/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/progress.h: the line on standard error that says how far a long job has got. */
#ifndef CMD_PROGRESS_H
#define CMD_PROGRESS_H

/* Shows nothing for the first moments, or unless standard error is a terminal. */
void progress_show(const char *job, double done);
void progress_clear(void);

#endif
