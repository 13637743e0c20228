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

u32 mark_describe(const struct mark *mark, struct dict *dict, u32 origin)
{
	char time[24];

	if (mark->kind != MARK_MANUAL)
		origin = dict_add_property(dict, origin, "mark_by",
					   mark->kind == MARK_TRIGGER ? "trigger" : "reset");
	snprintf(time, sizeof(time), "%llu", mark->time_ns);
	origin = dict_add_property(dict, origin, "mark_ns", time);
	return dict_add_property(dict, origin, "mark", mark->text);
}

/* A mark that is still open covers this moment too, so a loop cannot spend the burst at once. */
static u64 earliest_ns(const struct marker *marker)
{
	const u64 credit_ns = (MARK_BURST - 1) * MARK_REFILL_NS;

	if (!marker->rested_ns)
		return 0;
	return MAX(marker->time_ns + MARK_AFTER_NS, MAX(marker->rested_ns, credit_ns) - credit_ns);
}

int marker_admit(struct marker *marker, const struct mark *mark, struct error *err)
{
	if (mark_check(mark->text, err))
		return err->code;
	if (mark->kind != MARK_MANUAL)
		return 0;
	if (mark->time_ns < earliest_ns(marker)) {
		error_describe(err, -EAGAIN, "it is too soon after the mark '%s' to set another",
			       marker->text);
		return error_advise(err, "Try again in %llu s.",
				    (earliest_ns(marker) - mark->time_ns) / NS_PER_S + 1);
	}
	snprintf(marker->text, sizeof(marker->text), "%s", mark->text);
	marker->time_ns = mark->time_ns;
	marker->rested_ns = MAX(marker->rested_ns, mark->time_ns) + MARK_REFILL_NS;
	return 0;
}
