/* SPDX-License-Identifier: GPL-2.0 */
/* record/recorder_state.h: what the files of the recorder share. */
#ifndef RECORD_RECORDER_STATE_H
#define RECORD_RECORDER_STATE_H

#include "record/counter_file.h"
#include "record/rate_control.h"
#include "record/recorder.h"
#include "record/sequencer.h"
#include "record/starvation.h"
#include "record/window_sink.h"
#include "source/hotplug.h"
#include "source/pmu_watch.h"

struct recorder {
	struct recorder_config config;
	struct scope scope;
	struct hotplug *hotplug;
	struct source *source;
	struct kernel *kernel;
	struct resolver *resolver;
	struct dict *dict; /* the resolver's */
	bool has_new_ids;
	size_t renewed_bytes; /* of the dictionary, when it last had new IDs */
	struct window_sink window_sink;
	struct sequencer *sequencer; /* NULL if samples go straight into the window */
	struct sample_sink *sink; /* one of those */
	struct thread_snapshot *snapshot; /* while its stacks wait for tables; else NULL */
	u64 lost_switches; /* since the source was opened */
	struct rate_control rate;
	struct watch watch;
	counter_file_vec counters;
	u64 reread_ns; /* when to try again for one that was being rewritten, or 0 */
	u64 overdue_since_ns; /* when the window would have ended but for them, or 0 */

	struct window window;
	u64 window_end_ns; /* this and the other times here are CLOCK_MONOTONIC */
	u64 began_ns;
	u64 ended_ns;
	u64 nr_samples; /* that have come since it began */
	struct starvation starvation;
	VEC(u64) held; /* batches that the resolver has no room for yet */
	size_t held_done; /* words of that which have been resolved since */
	struct anchor anchor;
	size_t nr_notes; /* that the window's origin has */
	total_vec totals;
	total_vec totals_at_start; /* of the window */

	u64 ticked_ns;
	u64 judged_ns; /* the last tick that looked at the PMU and the rate */
	u64 tick_interval_ns;
	u64 samples_since_tick;
	u64 flood_samples; /* more than a tick should bring */
};

/* Has the source hand over every sample up to now. This is no tick. */
int recorder_flush(struct recorder *recorder, struct error *err);
/* A stretch of the process's time begins: see starvation_note(). */
void recorder_begin_stretch(struct recorder *recorder, u64 until_ns, u64 patience_ns);
/* Whether it outlasts starvation, and @due_ns has long passed. */
bool recorder_is_behind(const struct recorder *recorder, u64 due_ns);
/* For the source, with the recorder as @context. The second must also follow each drain and flush. */
void recorder_take_samples(void *context, int cpu, const void *records, size_t len);
void recorder_catch_up(void *context);
/* Takes the batches that came while the source was being opened. */
void recorder_resolve_held(struct recorder *recorder);

/* Makes the resolver, the sink and the first window. Context: it has its plan, scope and kernel. */
void recorder_prepare(struct recorder *recorder);
/* Takes their totals out, as they are of no event of the plan. Returns how many are new. */
u64 recorder_take_lost_switches(struct recorder *recorder);

void recorder_describe_window(struct recorder *recorder);
void recorder_begin_window(struct recorder *recorder);
/* Context: straight after a flush, so that the rows and the totals cover the same time. */
void recorder_end_window(struct recorder *recorder);
/* Ends the window, resolves its last samples and closes it. Context: straight after a flush. */
int recorder_turn_window(struct recorder *recorder, struct error *err);
/* Context: after a flush. With a sequencer, the window may be handed over only later. */
int recorder_close_window(struct recorder *recorder, struct error *err);
int recorder_hand_over(struct recorder *recorder, const struct window *window, struct error *err);
/* Hands over the sequencer's windows that no waiting sample belongs to. */
int recorder_release_windows(struct recorder *recorder, struct error *err);

#endif
