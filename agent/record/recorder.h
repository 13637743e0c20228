/* SPDX-License-Identifier: GPL-2.0 */
/* record/recorder.h: joins samples with what is known of their tasks, and closes windows of sums. */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "profile/window.h"
#include "record/plan.h"
#include "record/run.h"

#define RECORDER_DICT_REPLACED 1

/* All that it points to must outlive the recorder. */
struct recorder_config {
	const struct machine *machine;
	struct plan *plan;
	struct run *run;
	struct dict *dict;
	u64 window_ns;
	/*
	 * If it is not 0, windows are raw material for a collector. Their rows are as
	 * attributor_slice() says, and notes and unreadable counters are left to the caller.
	 */
	u64 slice_ns;
	const char *board; /* NULL for what the board says */
	const name_vec *labels; /* "KEY=VALUE" */
	const name_vec *counters; /* "NAME=FILE" */
	/* Every fallback goes here, and from here into the recording. */
	struct warnings *notes;

	/*
	 * Gets each window, and an anchor with the first and whenever the clock has been set. It may
	 * replace the contents of @dict, and then returns RECORDER_DICT_REPLACED.
	 */
	int (*take_window)(void *context, const struct window *window, const struct anchor *anchor,
			   struct error *err);
	/*
	 * Gets a fault of the PMU as soon as it is seen, and is to add it to @notes. If it is not
	 * @lasting, it comes again about once a second until it has passed.
	 */
	void (*take_fault)(void *context, const struct error *fault, bool lasting);
	void *context;
};

struct recorder;

/* Completes the plan and starts sampling, or has it wait for the command's exec. */
struct recorder *recorder_open(const struct recorder_config *config, struct error *err);
/* Records until the run ends, or the callback fails. */
int recorder_run(struct recorder *recorder, struct error *err);

/* The parts of recorder_run(). A step follows each run_wait(), which sleeps until one is due. */
u64 recorder_due_ns(const struct recorder *recorder);
int recorder_step(struct recorder *recorder, struct error *err);
int recorder_finish(struct recorder *recorder, struct error *err);

/* Takes NULL. */
void recorder_close(struct recorder *recorder);

#endif
