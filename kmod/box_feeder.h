/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box_feeder.h: chooses the capture that feeds the black box: the oldest running one that has
 * FIELDPROF_CAPTURE_BLACK_BOX or, while there is none, one that the module owns. That one samples
 * on a timer, which leaves the PMU to others.
 *
 * Context: process.
 */
#ifndef FIELDPROF_BOX_FEEDER_H
#define FIELDPROF_BOX_FEEDER_H

#include "capture.h"

void box_feeder_init(void);
void box_feeder_exit(void);

/* Follows the start of any socket's capture. */
void box_feeder_add(struct capture *capture);
/* Stops it. If @is_last_use, the module's own capture may inherit its files and unwind tables. */
void box_feeder_stop(struct capture *capture, bool is_last_use);

#endif
