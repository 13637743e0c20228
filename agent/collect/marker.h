/* SPDX-License-Identifier: GPL-2.0 */
/* collect/marker.h: which slices a mark saves, and how often there may be one. */
#ifndef COLLECT_MARKER_H
#define COLLECT_MARKER_H

#include "base/error.h"
#include "base/units.h"
#include "profile/window.h"

#define MARK_BEFORE_NS (30 * NS_PER_S)
#define MARK_AFTER_NS (5 * NS_PER_S)
#define MARK_MAX_BYTES 200
/* Marked spans are deleted last, so a script gone wild would push everything else out. */
#define MARK_BURST 10
#define MARK_REFILL_NS (3600 * NS_PER_S)

/* A zeroed one is ready. Its times are CLOCK_BOOTTIME. */
struct marker {
	char text[MARK_MAX_BYTES + 1];
	bool open;
	u64 time_ns; /* of the latest mark */
	u64 next_slice; /* no earlier one may be saved again */
	u64 rested_ns; /* from then on a whole burst is allowed again */
};

/* Fails with -EINVAL unless @text is one short line. */
int mark_check(const char *text, struct error *err);
/* Opens a span. Fails as above, or with -EAGAIN if it is too soon. */
int marker_set(struct marker *marker, const char *text, u64 now_ns, struct error *err);
/* Takes slices, or runs of them, in order. Returns whether to save it. The last closes the span. */
bool marker_takes(struct marker *marker, const struct window *slice);

#endif
