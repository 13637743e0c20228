/* SPDX-License-Identifier: GPL-2.0 */
/*
 * exchange/thread_lanes.h: turns the traces of windows that follow each other into a lane for each
 * thread and CPU. Between windows it keeps only what each of those is doing.
 */
#ifndef EXCHANGE_THREAD_LANES_H
#define EXCHANGE_THREAD_LANES_H

#include "exchange/trace_json.h"
#include "query/location.h"
#include "query/selection.h"

/* The kernel's IDs are below 2^22. These ranges are added to a base, and are for what has none. */
#define LANE_ID_BOARD 5000000
#define LANE_ID_CPUS 5100000
#define LANE_ID_PROCESSES 6000000
#define LANE_ID_THREADS 7000000
#define LANE_IDS 10000000

/* All that it points to must outlive the lanes. */
struct thread_lanes_config {
	struct trace_json *json;
	struct locations *locations;
	const struct selection *selection;
	u32 event; /* the meaning of the one whose samples are shown, or of the only waits that are */
	u32 id_base;
	const char *suffix; /* for the names of processes */
};

/* How many of the event's samples there were, and how many lay in no thread's time on a CPU. */
struct sample_tally {
	u64 all;
	u64 strays;
};

struct thread_lanes;

struct thread_lanes *thread_lanes_new(const struct thread_lanes_config *config);
/* @window has a trace, and begins no earlier than the last one ended. */
void thread_lanes_add(struct thread_lanes *lanes, const struct window *window,
		      struct sample_tally *tally);
/* Ends and names the lanes, and frees them. */
void thread_lanes_finish(struct thread_lanes *lanes);

#endif
