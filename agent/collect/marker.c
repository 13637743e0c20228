// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "collect/marker.h"

int mark_check(const char *text, struct error *err)
{
	bool sound = *text && strlen(text) <= MARK_MAX_BYTES;

	for (; *text; text++)
		sound &= !iscntrl((u8)*text);
	return sound ? 0 :
		       error_set(err, -EINVAL, "a mark needs a text: one line of 1 to %d bytes",
				 MARK_MAX_BYTES);
}

/* Spans must not overlap: a reader would give each slice to only one of them. */
static u64 earliest_ns(const struct marker *marker)
{
	const u64 credit_ns = (MARK_BURST - 1) * MARK_REFILL_NS;

	if (!marker->rested_ns)
		return 0;
	return MAX(marker->time_ns + MARK_AFTER_NS + MARK_BEFORE_NS,
		   MAX(marker->rested_ns, credit_ns) - credit_ns);
}

int marker_set(struct marker *marker, const char *text, u64 now_ns, struct error *err)
{
	if (mark_check(text, err))
		return err->code;
	if (now_ns < earliest_ns(marker)) {
		error_describe(err, -EAGAIN, "it is too soon after the mark '%s' to set another",
			       marker->text);
		return error_advise(err, "Try again in %llu s.",
				    (earliest_ns(marker) - now_ns) / NS_PER_S + 1);
	}
	snprintf(marker->text, sizeof(marker->text), "%s", text);
	marker->open = true;
	marker->time_ns = now_ns;
	marker->rested_ns = MAX(marker->rested_ns, now_ns) + MARK_REFILL_NS;
	return 0;
}

bool marker_takes(struct marker *marker, const struct window *slice)
{
	u64 number = slice->id.ranges.at->first, end_ns = marker->time_ns + MARK_AFTER_NS;

	if (!marker->open || number < marker->next_slice ||
	    slice->end_ns + MARK_BEFORE_NS <= marker->time_ns)
		return false;
	marker->open = slice->end_ns < end_ns;
	if (slice->start_ns >= end_ns)
		return false;
	marker->next_slice = slice->id.ranges.at->last + 1;
	return true;
}
