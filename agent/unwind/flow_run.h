/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/flow_run.h: follows one straight run of instructions for a trial. */
#ifndef UNWIND_FLOW_RUN_H
#define UNWIND_FLOW_RUN_H

#include "unwind/flow_trial.h"

struct flow_run;

/* To free(). It serves all of @trial's runs. */
struct flow_run *flow_run_new(struct flow_trial *trial);
/* Nothing is known of the code at @at yet. Returns false if the trial fails. */
bool flow_run_follow(struct flow_run *run, u32 at, u32 frame);

#endif
