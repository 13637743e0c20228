/* SPDX-License-Identifier: GPL-2.0 */
/* record/window_sink.h: adds resolved samples to the rows of a window. */
#ifndef RECORD_WINDOW_SINK_H
#define RECORD_WINDOW_SINK_H

#include "profile/window.h"
#include "resolve/resolver.h"

struct window_sink {
	struct sample_sink sink;
	struct window *window;
	u64 slice_ns;
	u64 start_ns; /* CLOCK_MONOTONIC, of the first slice; the owner sets it for each window */
	u64 latest_ns; /* of any sample so far, if there are slices */
};

/* Unless @slice_ns is 0, a row has the number of its slice of time in place of a CPU. */
void window_sink_init(struct window_sink *sink, struct window *window, u64 slice_ns);

#endif
