/* SPDX-License-Identifier: GPL-2.0 */
/* record/recorder.h: runs a source and a resolver, holds the rate, and closes windows of sums. */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "profile/window.h"
#include "measure/plan.h"
#include "measure/run.h"
#include "resolve/resolver.h"

/* The IDs are those of @dict, to which the taker may add. Whoever keeps any has to copy them. */
struct closed_window {
	struct dict *dict;
	bool has_new_ids; /* none means what it did in an earlier window */
	const struct window *window;
	const struct anchor *anchor; /* with the first, and whenever the clock has been set */
};

/* All that it points to must outlive the recorder. */
struct recorder_config {
	const struct machine *machine;
	struct plan *plan;
	struct run *run;
	u64 window_ns;
	u64 slice_ns; /* unless it is 0, rows tell apart slices of this length in place of CPUs */
	bool cuts_exactly; /* each sample goes into the window of its time, however short that is */
	u32 max_trace_entries; /* of a window, which then ends or, with @keeps_time, drops the rest */
	u32 waits_room; /* as for waits_keep_longest(); these two are 0 on the bench */
	bool omits_task_ids;
	bool omits_kernel_offsets;
	bool has_coarse_periods; /* fewer distinct periods, and so fewer rows */
	bool sends_promptly; /* in smaller batches, which show a flood sooner */
	bool keeps_time; /* a sample that still waits at its window's end is marked, not carried over */
	/*
	 * Has the source hold out, and preloads its tables, for when this process cannot run. Windows
	 * then still end on time, and count how long that lasted. It needs @slice_ns.
	 */
	bool outlasts_starvation;
	bool spares_newcomers; /* as for thread states */
	bool feeds_box; /* the module's black box, if whole CPUs are sampled */
	bool spares_bad_counters; /* one that cannot be read at the start is no error */
	bool stores_notes; /* in each window's origin */
	u32 usual_rows; /* that windows and the dictionary have room for from the start */
	size_t max_dict_bytes; /* past which the next window gets new IDs; 0 for no limit */
	struct table_options tables;
	const char *board; /* NULL for what the board says */
	const name_vec *labels; /* "KEY=VALUE" */
	const name_vec *counters; /* "NAME=FILE" */
	/* Every fallback goes here, and from here into the recording. */
	struct warnings *notes;

	int (*take_window)(void *context, const struct closed_window *closed, struct error *err);
	/*
	 * Gets a fault of the PMU as soon as it is seen, and is to add it to @notes. If it is not
	 * @lasting, it comes again about once a second until it has passed.
	 */
	void (*take_fault)(void *context, const struct error *fault, bool lasting);
	void *context;
	/* Unless it is NULL, recorder_open() first gives it those of record/boot_replay.h. */
	int (*take_boot_window)(void *context, const struct closed_window *closed,
				struct error *err);
	void *boot_context;
};

struct recorder;

/* For a run on the bench. Its folder is to free(). */
struct table_options recorder_bench_tables(void);

/* Completes the plan and starts sampling, or has it wait for the command's exec. */
struct recorder *recorder_open(const struct recorder_config *config, struct error *err);
/* It stays at this address, also when @max_dict_bytes has it emptied. */
struct dict *recorder_dict(struct recorder *recorder);
/* Records until the run ends, or the callback fails. */
int recorder_run(struct recorder *recorder, struct error *err);

/* The parts of recorder_run(). A step follows each run_wait(), which sleeps until one is due. */
u64 recorder_due_ns(const struct recorder *recorder);
/* run_wait(), for a recorder that outlasts starvation. */
bool recorder_wait(struct recorder *recorder, u64 until_ns);
int recorder_step(struct recorder *recorder, struct error *err);
int recorder_finish(struct recorder *recorder, struct error *err);

/* Takes NULL. */
void recorder_close(struct recorder *recorder);

#endif
