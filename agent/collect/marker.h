/* SPDX-License-Identifier: GPL-2.0 */
/* collect/marker.h: what a mark is, and how often a user may set one. */
#ifndef COLLECT_MARKER_H
#define COLLECT_MARKER_H

#include "base/error.h"
#include "base/units.h"
#include "profile/dict.h"

#define MARK_BEFORE_NS (30 * NS_PER_S)
#define MARK_AFTER_NS (5 * NS_PER_S)
#define MARK_MAX_BYTES 200
/* Manual marks are deleted last, so a script gone wild would push everything else out. */
#define MARK_BURST 10
#define MARK_REFILL_NS (3600 * NS_PER_S)

enum mark_kind {
	MARK_MANUAL,
	MARK_TRIGGER,
	MARK_RESET,
};

struct mark {
	const char *text;
	enum mark_kind kind;
	u64 time_ns; /* CLOCK_BOOTTIME; it may lie in the recent past */
};

/* The budget of manual marks. A zeroed one is ready. Its times are CLOCK_BOOTTIME. */
struct marker {
	char text[MARK_MAX_BYTES + 1]; /* these two are of the latest */
	u64 time_ns;
	u64 rested_ns; /* from then on a whole burst is allowed again */
};

/* Fails with -EINVAL unless @text is one short line. */
int mark_check(const char *text, struct error *err);
/* Returns @origin with the properties that make a window one of @mark's. */
u32 mark_describe(const struct mark *mark, struct dict *dict, u32 origin);

/* Fails as mark_check() does, or with -EAGAIN if a manual mark comes too soon. */
int marker_admit(struct marker *marker, const struct mark *mark, struct error *err);

#endif
